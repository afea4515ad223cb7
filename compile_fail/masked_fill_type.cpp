#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
  sc::tensor<int, sc::shape<3>> mask;
#ifdef MISTAKE
  auto y = sc::masked_fill(x, mask, 0);  // error: mask_must_be_bool<int>
#else
  auto y = sc::masked_fill(x, mask != 0, 0);
#endif
}
