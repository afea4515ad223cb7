#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

struct batch : sc::axis<> {};
struct token : sc::axis<> {};
struct feature : sc::axis<> {};

void f() {
  sc::tensor<float, sc::dims<batch, token, feature>> x;
  sc::tensor<float, sc::dims<batch, feature>> context;
#ifdef MISTAKE
  auto y = x + context;  // error: cannot_broadcast ... names_differ<token, batch> ... unsqueeze<-2>
#else
  auto y = x + sc::align_to<batch, token, feature>(context);
#endif
}
