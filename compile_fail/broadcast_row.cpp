#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
  sc::tensor<float, sc::shape<4>> w;
#ifdef MISTAKE
  auto y = x + w;  // error: cannot_broadcast ... <4, 3> ... <4> ... sizes_differ<3, 4> ... unsqueeze<-1>
#else
  auto y = x + sc::unsqueeze<-1>(w);
#endif
}
