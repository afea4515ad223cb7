#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<0, 3>> x;
#ifdef MISTAKE
  auto y = sc::max<0>(x);  // error: cannot_reduce_nothing_without_identity ... <0, 3>
#else
  auto y = sc::max<1>(x);
#endif
}
