#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
  sc::tensor<float, sc::shape<4>> w;
  const auto larger = [](float a, float b) { return a < b ? b : a; };
#ifdef MISTAKE
  auto y = sc::map(larger, x, w);  // error: cannot_broadcast ... <4, 3> ... <4>
#else
  auto y = sc::map(larger, x, sc::unsqueeze<1>(w));
#endif
}
