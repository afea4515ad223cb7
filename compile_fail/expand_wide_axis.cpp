#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<2, 1>> x;
#ifdef MISTAKE
  auto y = sc::expand<8, 8>(x);  // error: cannot_broadcast_to ... <2, 1> ... <8, 8> ... sizes_differ<2, 8>
#else
  auto y = sc::expand<-1, 8>(x);
#endif
}
