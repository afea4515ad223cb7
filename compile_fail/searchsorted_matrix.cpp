#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
#ifdef MISTAKE
  auto y = sc::searchsorted(x, 1.5f);  // error: expected_shape ... <4, 3>
#else
  auto y = sc::searchsorted(sc::flatten(x), 1.5f);
#endif
}
