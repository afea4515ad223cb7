#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
  sc::tensor<float, sc::shape<3>> total;
#ifdef MISTAKE
  total += x;  // error: cannot_assign ... <4, 3> ... into ... <3> ... ranks_differ<2, 1>
#else
  x += total;
#endif
}
