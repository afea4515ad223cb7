#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
#ifdef MISTAKE
  // clang: cannot_assign: shapes or element types differ
  sc::tensor<float, sc::shape<3>> y = (x - 1) / sc::sqrt(x * x + 1);  // error: cannot_assign ... <4, 3> ... <3>
#else
  sc::tensor<float, sc::shape<4, 3>> y = (x - 1) / sc::sqrt(x * x + 1);
#endif
}
