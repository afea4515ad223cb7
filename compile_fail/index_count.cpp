#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
#ifdef MISTAKE
  auto y = x(1);  // error: wrong_number_of_indices<1 ... <4, 3>
#else
  auto y = x(1, 0);
#endif
}
