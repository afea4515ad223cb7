#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

struct squares {
  auto operator()(const auto& x) const { return x * x; }
};

void f() {
  sc::tensor<float, sc::shape<3>> w;
#ifdef MISTAKE
  sc::tensor<float, sc::shape<4>> cotangent;
  auto g = sc::vjp(squares{}, cotangent, w);  // error: expected_shape ... <3> ... <4>
#else
  auto g = sc::vjp(squares{}, w, w);
#endif
}
