#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
  sc::tensor<bool, sc::shape<4>> keep;
#ifdef MISTAKE
  auto y = sc::where(keep, x, 0);  // error: cannot_broadcast ... <4> ... <4, 3> ... unsqueeze<-1>
#else
  auto y = sc::where(sc::unsqueeze<-1>(keep), x, 0);
#endif
}
