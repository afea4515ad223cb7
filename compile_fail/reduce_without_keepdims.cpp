#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
#ifdef MISTAKE
  auto y = x - sc::mean<1>(x);  // error: cannot_broadcast ... <4, 3> ... <4> ... try_keepdims
#else
  auto y = x - sc::mean<1>(x, sc::keepdims);
#endif
}
