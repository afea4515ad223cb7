#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
  sc::tensor<float, sc::shape<3, 4>> w;
#ifdef MISTAKE
  auto y = x * w;  // error: cannot_broadcast ... <4, 3> ... <3, 4> ... try_transpose
#else
  auto y = x * sc::transpose(w);
#endif
}
