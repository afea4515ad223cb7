#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
  sc::tensor<float, sc::shape<4>> per_row;
  sc::tensor<float, sc::shape<3>> per_column;
#ifdef MISTAKE
  auto y = sc::rms_norm(x, per_row);  // error: cannot_broadcast_to ... <4> ... <4, 3>
#else
  auto y = sc::rms_norm(x, per_column);
#endif
}
