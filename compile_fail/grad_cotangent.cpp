#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<3>> w;
#ifdef MISTAKE
  sc::tensor<float, sc::shape<4>> cotangent;
  auto g = sc::vjp([](const auto& x) { return x * x; }, cotangent, w);  // error: <4> ... <3>
#else
  auto g = sc::vjp([](const auto& x) { return x * x; }, w, w);
#endif
}
