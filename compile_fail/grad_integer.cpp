#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

struct loss {
  auto operator()(const auto& x) const { return sc::sum(x * x); }
};

void f() {
  sc::tensor<float, sc::shape<3>> w;
#ifdef MISTAKE
  sc::tensor<int, sc::shape<3>> n;
  auto g = sc::grad(loss{}, n);  // error: cannot_differentiate_elements_of<int>
#else
  auto g = sc::grad(loss{}, w);
#endif
}
