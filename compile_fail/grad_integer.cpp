#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<3>> w;
#ifdef MISTAKE
  sc::tensor<int, sc::shape<3>> n;
  auto g = sc::grad([](const auto& x) { return sc::sum(x); }, n);  // error: cannot_differentiate_elements_of<int>
#else
  auto g = sc::grad([](const auto& x) { return sc::sum(x); }, w);
#endif
}
