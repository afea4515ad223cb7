#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<2, 3>> a;
  sc::tensor<float, sc::shape<4, 3>> b;
#ifdef MISTAKE
  auto c = sc::einsum<"ij,jk->ik">(a, b);  // error: cannot_contract ... at_index<'j'>, sizes_differ<3, 4>
#else
  auto c = sc::einsum<"ij,kj->ik">(a, b);
#endif
}
