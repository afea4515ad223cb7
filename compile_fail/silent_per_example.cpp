#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

struct feature : sc::axis<> {};
struct sample : sc::axis<> {};

void f() {
  sc::tensor<float, sc::dims<sample, feature>> x;
  sc::tensor<float, sc::dims<sample>> offset;
#ifdef MISTAKE
  auto y = x + offset;  // error: cannot_broadcast ... names_differ<feature, sample> ... unsqueeze<-1>
#else
  auto y = x + sc::unsqueeze<-1>(offset);
#endif
}
