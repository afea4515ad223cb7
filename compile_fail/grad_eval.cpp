#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<3>> w;
#ifdef MISTAKE
  auto loss = [](const auto& x) { return sc::sum(sc::eval(x)); };  // error: evaluating_would_lose_the_gradient
  auto g = sc::grad(loss, w);
#else
  auto g = sc::grad([](const auto& x) { return sc::sum(x); }, w);
#endif
}
