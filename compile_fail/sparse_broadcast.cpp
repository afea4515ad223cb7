#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::sparse_tensor<double, sc::shape<4, 3>> a;
#ifdef MISTAKE
  auto c = a + sc::one_hot<double, 4>(0);  // error: cannot_broadcast ... <4, 3> ... <4>
#else
  auto c = a + sc::one_hot<double, 3>(0);
#endif
}
