#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4>> x;
#ifdef MISTAKE
  auto y = sc::tril(x);  // error: needs_rank_at_least<2 ... <4>
#else
  auto y = sc::tril(sc::unsqueeze<0>(x));
#endif
}
