#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
#ifdef MISTAKE
  auto y = sc::map([](float a, float b) { return a * b; }, x);  // error: function_cannot_take<float>
#else
  auto y = sc::map([](float a, float b) { return a * b; }, x, x);
#endif
}
