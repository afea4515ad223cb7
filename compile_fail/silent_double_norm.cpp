#define SHAPECAST_NO_SILENT_DOUBLE
#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
  sc::tensor<int, sc::shape<3>> gain;
#ifdef MISTAKE
  auto y = sc::rms_norm(x, gain);  // error: silent_promotion_to_double<float, int, try_astype>
#else
  auto y = sc::rms_norm(x, sc::astype<float>(gain));
#endif
}
