#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
#ifdef MISTAKE
  auto y = sc::reshape<5, -1>(x);  // error: cannot_reshape ... <4, 3> ... into ... <5, -1>
#else
  auto y = sc::reshape<6, -1>(x);
#endif
}
