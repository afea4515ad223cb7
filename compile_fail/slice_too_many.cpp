#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
#ifdef MISTAKE
  auto y = sc::slice(x, 0, sc::all, 1);  // error: too_many_indices<3 ... <4, 3>
#else
  auto y = sc::slice(x, sc::all, 1);
#endif
}
