#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<2, 3, 4>> x;
#ifdef MISTAKE
  auto y = sc::permute<0, 1, 1>(x);  // error: axis_given_twice ... <0, 1, 1> ... <2, 3, 4>
#else
  auto y = sc::permute<0, 2, 1>(x);
#endif
}
