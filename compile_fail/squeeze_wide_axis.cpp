#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 1>> x;
#ifdef MISTAKE
  auto y = sc::squeeze<0>(x);  // error: cannot_squeeze_axis_of_extent<0, 4 ... <4, 1>
#else
  auto y = sc::squeeze<1>(x);
#endif
}
