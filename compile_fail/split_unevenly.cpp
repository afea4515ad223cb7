#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
#ifdef MISTAKE
  auto y = sc::split<1, 2>(x);  // error: cannot_split_extent_evenly<3, 2>
#else
  auto y = sc::split<0, 2>(x);
#endif
}
