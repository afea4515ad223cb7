#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
#ifdef MISTAKE
  auto y = sc::sum_to<sc::shape<4>>(x);  // error: cannot_sum_to ... <4, 3> ... <4>
#else
  auto y = sc::sum_to<sc::shape<4, 1>>(x);
#endif
}
