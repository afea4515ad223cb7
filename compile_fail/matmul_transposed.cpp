#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
  sc::tensor<float, sc::shape<2, 3>> w;
#ifdef MISTAKE
  auto y = sc::matmul(x, w);  // error: cannot_multiply_matrices ... <4, 3> ... <2, 3> ... try_transpose
#else
  auto y = sc::matmul(x, sc::transpose(w));
#endif
}
