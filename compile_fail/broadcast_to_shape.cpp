#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<3>> x;
#ifdef MISTAKE
  auto y = sc::broadcast_to<sc::shape<3, 4>>(x);  // error: cannot_broadcast_to ... <3> ... <3, 4> ... unsqueeze<-1>
#else
  auto y = sc::broadcast_to<sc::shape<4, 3>>(x);
#endif
}
