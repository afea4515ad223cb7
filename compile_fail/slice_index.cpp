#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
#ifdef MISTAKE
  auto y = sc::slice(x, sc::index_c<4>);  // error: index_out_of_range_on_axis<4, 0 ... <4, 3>
#else
  auto y = sc::slice(x, sc::index_c<3>);
#endif
}
