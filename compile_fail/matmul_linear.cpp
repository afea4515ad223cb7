#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
  sc::tensor<float, sc::shape<3, 2>> w;
#ifdef MISTAKE
  auto y = sc::linear(x, w);  // error: cannot_contract ... <4, 3> ... <3, 2> ... try_transpose
#else
  auto y = sc::linear(x, sc::transpose(w));
#endif
}
