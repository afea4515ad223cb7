#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

struct channel : sc::axis<> {};
struct height : sc::axis<> {};
struct width : sc::axis<> {};

void f() {
  sc::tensor<float, sc::dims<channel, height, width>> image;
  sc::tensor<float, sc::dims<channel>> means;
#ifdef MISTAKE
  auto y = image - means;  // error: cannot_broadcast ... names_differ<width, channel> ... try_align_to
#else
  auto y = image - sc::align_to<channel, height, width>(means);
#endif
}
