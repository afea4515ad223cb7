#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
  sc::tensor<float, sc::shape<4>> column;
#ifdef MISTAKE
  sc::slice(x, 0) = column;  // error: cannot_assign ... <4> ... into ... <3>
#else
  sc::slice(x, sc::all, 0) = column;
#endif
}
