#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  const sc::tensor<float, sc::shape<3>> fixed{1, 2, 3};
  sc::tensor<float, sc::shape<3>> x;
#ifdef MISTAKE
  fixed += x;  // error: destination_is_read_only
#else
  x += fixed;
#endif
}
