#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

namespace {
struct batch : sc::axis<> {};
struct token : sc::axis<> {};
}  // namespace

void f() {
  sc::tensor<float, sc::dims<batch, token>> x;
#ifdef MISTAKE
  // clang: batch, ... token> ... token, ... batch> ... deleted
  sc::tensor<float, sc::dims<token, batch>> y = x;  // error: cannot_assign ... names_differ ... try_transpose
#else
  sc::tensor<float, sc::dims<batch, token>> y = x;
#endif
}
