#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<3>> w;
#ifdef MISTAKE
  auto g = sc::grad([](const auto& x) { return x * x; }, w);  // error: loss_must_be_a_scalar ... <3>
#else
  auto g = sc::grad([](const auto& x) { return sc::sum(x * x); }, w);
#endif
}
