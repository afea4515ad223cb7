#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

struct sample : sc::axis<> {};

void f() {
  sc::tensor<float, sc::dims<sample, sc::dim<1>>> predicted;
  sc::tensor<float, sc::dims<sample>> target;
#ifdef MISTAKE
  auto y = sc::square(predicted - target);  // error: cannot_broadcast ... name_on_two_axes<sample> ... unsqueeze<-1>
#else
  auto y = sc::square(predicted - sc::unsqueeze<-1>(target));
#endif
}
