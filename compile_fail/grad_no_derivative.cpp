#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<3>> w;
#ifdef MISTAKE
  auto loss = [](const auto& x) { return sc::sum(sc::map([](float v) { return v * v; }, x)); };
  auto g = sc::grad(loss, w);  // error: no_derivative_for ... call_op
#else
  auto g = sc::grad([](const auto& x) { return sc::sum(x * x); }, w);
#endif
}
