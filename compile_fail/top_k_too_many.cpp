#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
#ifdef MISTAKE
  auto y = sc::top_k<1, 4>(x);  // error: k_exceeds_extent<4, 3 ... <4, 3>
#else
  auto y = sc::top_k<0, 4>(x);
#endif
}
