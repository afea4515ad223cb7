#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

struct squares {
  auto operator()(const auto& x) const { return x * x; }
};
struct loss {
  auto operator()(const auto& x) const { return sc::sum(x * x); }
};
struct mapped_loss {
  auto operator()(const auto& x) const { return sc::sum(sc::map(squares{}, x)); }
};

void f() {
  sc::tensor<float, sc::shape<3>> w;
#ifdef MISTAKE
  auto g = sc::grad(mapped_loss{}, w);  // error: no_derivative_for ... call_op
#else
  auto g = sc::grad(loss{}, w);
#endif
}
