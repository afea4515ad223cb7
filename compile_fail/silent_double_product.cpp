#define SHAPECAST_NO_SILENT_DOUBLE
#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
  sc::tensor<int, sc::shape<3>> counts;
#ifdef MISTAKE
  auto y = x * counts;  // error: silent_promotion_to_double<multiply_op, float, int, try_astype>
#else
  auto y = x * sc::astype<float>(counts);
#endif
}
