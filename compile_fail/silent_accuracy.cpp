#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

struct sample : sc::axis<> {};

void f() {
  sc::tensor<int, sc::dims<sample>> predicted;
  sc::tensor<int, sc::dims<sample, sc::dim<1>>> labels;
#ifdef MISTAKE
  auto y = predicted == labels;  // error: cannot_broadcast ... name_on_two_axes<sample>
#else
  auto y = predicted == sc::squeeze<1>(labels);
#endif
}
