#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
#ifdef MISTAKE
  auto y = sc::unsqueeze<3>(x);  // error: axis_out_of_range<3 ... <4, 3>
#else
  auto y = sc::unsqueeze<2>(x);
#endif
}
