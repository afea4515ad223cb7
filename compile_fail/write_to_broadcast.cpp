#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<3>> row;
#ifdef MISTAKE
  sc::broadcast_to<sc::shape<4, 3>>(row) = 1;  // error: destination_is_read_only
#else
  row = 1;
#endif
}
