#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<6, 5, 8>> q;
  sc::tensor<float, sc::shape<4, 5, 8>> k;
#ifdef MISTAKE
  auto y = sc::scaled_dot_product_attention(q, k, k);  // error: cannot_attend ... heads_not_a_multiple_of_key_heads<6, 4>
#else
  auto y = sc::scaled_dot_product_attention(k, k, k);
#endif
}
