#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<2, 3>> a;
  sc::tensor<float, sc::shape<4, 3>> b;
#ifdef MISTAKE
  auto c = sc::einsum<"ij,bkj->ik">(a, b);  // error: in_operand<1> ... <4, 3> ... subscripts_given<3>
#else
  auto c = sc::einsum<"ij,kj->ik">(a, b);
#endif
}
