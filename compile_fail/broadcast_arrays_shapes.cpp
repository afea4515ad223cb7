#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4>> a;
  sc::tensor<float, sc::shape<3>> b;
#ifdef MISTAKE
  auto y = sc::broadcast_arrays(a, b);  // error: cannot_broadcast ... <4> ... <3>
#else
  auto y = sc::broadcast_arrays(sc::unsqueeze<1>(a), b);
#endif
}
