#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
#ifdef MISTAKE
  auto y = x.item();  // error: item_needs_one_element ... <4, 3>
#else
  auto y = x(0, 0);
#endif
}
