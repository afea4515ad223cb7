#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
  sc::tensor<float, sc::shape<3>> row;
#ifdef MISTAKE
  sc::assign(x, sc::exact(row));  // error: cannot_assign ... <3> ... <4, 3> ... ranks_differ<1, 2>
#else
  sc::assign(x, row);
#endif
}
