#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
#ifdef MISTAKE
  auto y = sc::diagonal<1, 1>(x);  // error: axis_given_twice ... <1, 1> ... <4, 3>
#else
  auto y = sc::diagonal<0, 1>(x);
#endif
}
