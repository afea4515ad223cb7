#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
  sc::tensor<float, sc::shape<3, 4>> y;
#ifdef MISTAKE
  y = x + 1;  // error: cannot_assign ... <4, 3> ... into ... <3, 4> ... try_transpose
#else
  y = sc::transpose(x) + 1;
#endif
}
