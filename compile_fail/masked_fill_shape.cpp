#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
  sc::tensor<bool, sc::shape<4>> mask;
#ifdef MISTAKE
  auto y = sc::masked_fill(x, mask, 0);  // error: cannot_broadcast_to ... <4> ... <4, 3> ... unsqueeze<-1>
#else
  auto y = sc::masked_fill(x, sc::unsqueeze<-1>(mask), 0);
#endif
}
