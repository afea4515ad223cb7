#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
  sc::tensor<float, sc::shape<3>> m, s;
  sc::tensor<float, sc::shape<4>> w;
#ifdef MISTAKE
  auto y = sc::tanh((x - m) / sc::sqrt(s + 1) * w + m) * 2 + x;  // error: cannot_broadcast ... <4, 3> ... <4>
#else
  auto y = sc::tanh((x - m) / sc::sqrt(s + 1) * s + m) * 2 + x;
#endif
}
