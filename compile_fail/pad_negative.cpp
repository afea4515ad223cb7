#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
#ifdef MISTAKE
  auto y = sc::pad<0, 1, -1>(x);  // error: negative_argument<-1>
#else
  auto y = sc::pad<0, 1, 1>(x);
#endif
}
