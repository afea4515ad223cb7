#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::sparse_tensor<double, sc::shape<4, 3>> a;
  sc::lazy_sum<double, sc::shape<4, 4>> s;
#ifdef MISTAKE
  s.add(2.0, a);  // error: cannot_assign ... <4, 3> ... <4, 4>
#else
  s.add(2.0, sc::one_hot<double, 4, 4>(0, 1));
#endif
}
