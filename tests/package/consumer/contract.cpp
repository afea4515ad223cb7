#include <shapecast/shapecast.hpp>

namespace sc = shapecast;

void add_bias(const sc::tensor<float, sc::shape<4, COLUMNS>>& x) {
#ifdef MISTAKE
  const sc::tensor<float, sc::shape<4>> bias{};
  auto y = x + bias;  // error: <4, 3> ... <4>
#else
  const sc::tensor<float, sc::shape<COLUMNS>> bias{};
  auto y = x + bias;
#endif
}
