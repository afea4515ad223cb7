#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

struct batch : sc::axis<> {};
struct token : sc::axis<> {};
struct key : sc::axis<> {};
struct hidden : sc::axis<128> {};

void f() {
  sc::tensor<float, sc::dims<batch, token, hidden>> x;
#ifdef MISTAKE
  auto y = sc::rename<token, batch>(x);  // error: name_already_in_use<batch ... <batch, token, hidden>
#else
  auto y = sc::rename<token, key>(x);
#endif
}
