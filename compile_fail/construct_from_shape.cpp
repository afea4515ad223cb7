#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  const sc::shape<8, 64> wide;
#ifdef MISTAKE
  // clang: deleted constructor ... 32>
  sc::tensor<float, sc::shape<sc::dyn, 32>> y(wide);  // error: expected_shape ... 32> ... got ... <8, 64>
#else
  sc::tensor<float, sc::shape<sc::dyn, 64>> y(wide);
#endif
}
