#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
#ifdef MISTAKE
  auto y = sc::sum<2>(x);  // error: axis_out_of_range<2 ... <4, 3>
#else
  auto y = sc::sum<1>(x);
#endif
}
