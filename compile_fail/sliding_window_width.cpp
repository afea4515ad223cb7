#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
#ifdef MISTAKE
  auto y = sc::sliding_window<1, 4>(x);  // error: window_does_not_fit_axis<4, 1 ... <4, 3>
#else
  auto y = sc::sliding_window<0, 4>(x);
#endif
}
