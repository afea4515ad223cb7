#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

struct squares {
  auto operator()(const auto& x) const { return x * x; }
};
struct loss {
  auto operator()(const auto& x) const { return sc::sum(x * x); }
};

void f() {
  sc::tensor<float, sc::shape<3>> w;
#ifdef MISTAKE
  auto g = sc::grad(squares{}, w);  // error: loss_must_be_a_scalar ... <3>
#else
  auto g = sc::grad(loss{}, w);
#endif
}
