#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

namespace {
struct batch : sc::axis<> {};
struct token : sc::axis<> {};
}  // namespace

void f() {
  sc::tensor<float, sc::dims<batch, token>> x;
  sc::tensor<float, sc::dims<batch>> w;
#ifdef MISTAKE
  auto y = x * w;  // error: cannot_broadcast ... names_differ ... token ... batch ... unsqueeze<-1>
#else
  auto y = x * sc::unsqueeze<-1>(w);
#endif
}
