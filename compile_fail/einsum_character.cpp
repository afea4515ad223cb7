#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<2, 3>> a;
  sc::tensor<float, sc::shape<4, 3>> b;
#ifdef MISTAKE
  auto c = sc::einsum<"ij;kj->ik">(a, b);  // error: malformed_subscripts<at_character<2, ';'>, expected_a_letter>
#else
  auto c = sc::einsum<"ij,kj->ik">(a, b);
#endif
}
