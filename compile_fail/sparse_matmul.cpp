#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::sparse_tensor<double, sc::shape<4, 3>> a;
  sc::lazy_sum<double, sc::shape<4, 4>> s;
#ifdef MISTAKE
  auto c = sc::matmul(a, s);  // error: cannot_multiply_matrices ... <4, 3> ... <4, 4> ... sizes_differ<3, 4>
#else
  auto c = sc::matmul(s, a);
#endif
}
