#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
  sc::tensor<float, sc::shape<2>> picks;
#ifdef MISTAKE
  auto y = sc::take<0>(x, picks);  // error: indices_must_be_integers<float>
#else
  auto y = sc::take<0>(x, sc::astype<int>(picks));
#endif
}
