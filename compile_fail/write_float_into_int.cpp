#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
  sc::tensor<int, sc::shape<4, 3>> counts;
#ifdef MISTAKE
  counts = x;  // error: cannot_write_elements_of<float ... into<int> ... try_astype
#else
  counts = sc::astype<int>(x);
#endif
}
