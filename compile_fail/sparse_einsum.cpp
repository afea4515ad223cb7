#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::sparse_tensor<double, sc::shape<4, 3>> a;
  sc::tensor<double, sc::shape<4>> v;
#ifdef MISTAKE
  auto c = sc::einsum<"ij,j->i">(a, v);  // error: cannot_contract ... at_index<'j'>, sizes_differ<3, 4>
#else
  auto c = sc::einsum<"ij,i->j">(a, v);
#endif
}
