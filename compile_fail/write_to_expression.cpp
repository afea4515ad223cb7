#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
#ifdef MISTAKE
  sc::assign(x + 1, 0);  // error: destination_is_a_lazy_expression
#else
  sc::assign(x, 0);
#endif
}
