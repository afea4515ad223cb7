#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<2, 3, 4>> x;
#ifdef MISTAKE
  auto y = sc::argmax<0, 1>(x);  // error: needs_one_axis_or_all_but_got<2>
#else
  auto y = sc::argmax<1>(x);
#endif
}
