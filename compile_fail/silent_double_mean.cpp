#define SHAPECAST_NO_SILENT_DOUBLE
#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<int, sc::shape<4, 3>> counts;
#ifdef MISTAKE
  auto y = sc::mean(counts);  // error: silent_promotion_to_double ... int, try_astype>
#else
  auto y = sc::mean(sc::astype<float>(counts));
#endif
}
