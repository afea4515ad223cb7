#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
#ifdef MISTAKE
  auto y = x & 1;  // error: operation_not_defined_for<bit_and_op, float, int>
#else
  auto y = sc::astype<int>(x) & 1;
#endif
}
