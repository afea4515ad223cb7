#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

struct batch : sc::axis<> {};
struct token : sc::axis<> {};
struct hidden : sc::axis<128> {};

void f() {
  sc::tensor<float, sc::dims<batch, token, hidden>> x;
#ifdef MISTAKE
  auto y = sc::align_to<token, hidden>(x);  // error: align_to_omits_axis<batch ... <batch, token, hidden>
#else
  auto y = sc::align_to<token, batch, hidden>(x);
#endif
}
