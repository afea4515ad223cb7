#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
#ifdef MISTAKE
  auto y = sc::matmul(x, 2.0f);  // error: cannot_multiply_matrices ... <4, 3> ... a_scalar_is_no_matrix
#else
  auto y = x * 2.0f;
#endif
}
