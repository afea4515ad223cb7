#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> a;
  sc::tensor<float, sc::shape<4, 5>> b;
#ifdef MISTAKE
  auto y = sc::concat<0>(a, b);  // error: cannot_join ... <4, 3> ... <4, 5> ... sizes_differ<3, 5>
#else
  auto y = sc::concat<1>(a, b);
#endif
}
