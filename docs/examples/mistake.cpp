// The build compiles this with -DMISTAKE, and the demo prints the compiler's answer.
#include <shapecast/core.hpp>

namespace sc = shapecast;

void shade(sc::tensor<float, sc::shape<100, 28, 28>>& images) {
#ifdef MISTAKE
  const sc::tensor<float, sc::shape<32, 32>> light;
#else
  const sc::tensor<float, sc::shape<28, 28>> light;
#endif
  images = images * light;
}
