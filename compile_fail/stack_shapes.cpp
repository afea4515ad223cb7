#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> a;
  sc::tensor<float, sc::shape<3, 4>> b;
#ifdef MISTAKE
  auto y = sc::stack<0>(a, b);  // error: cannot_join ... <4, 3> ... <3, 4> ... try_transpose
#else
  auto y = sc::stack<0>(a, sc::transpose(b));
#endif
}
