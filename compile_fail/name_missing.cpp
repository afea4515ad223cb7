#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

struct batch : sc::axis<> {};
struct token : sc::axis<> {};
struct key : sc::axis<> {};
struct hidden : sc::axis<128> {};

void f() {
  sc::tensor<float, sc::dims<batch, token, hidden>> x;
#ifdef MISTAKE
  auto y = sc::softmax<key>(x);  // error: no_axis_named<key ... <batch, token, hidden>
#else
  auto y = sc::softmax<token>(x);
#endif
}
