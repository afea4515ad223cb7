#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
#ifdef MISTAKE
  auto y = sc::tile<-1, 2>(x);  // error: negative_argument<-1>
#else
  auto y = sc::tile<1, 2>(x);
#endif
}
