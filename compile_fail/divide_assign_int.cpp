#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<int, sc::shape<4, 3>> counts;
#ifdef MISTAKE
  counts /= 2;  // error: cannot_write_elements_of<double ... into<int>
#else
  counts = sc::floor_divide(counts, 2);
#endif
}
