#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

struct batch : sc::axis<> {};
struct token : sc::axis<> {};

void f() {
  sc::tensor<float, sc::dims<batch, token>> a;
  sc::tensor<float, sc::dims<token>> b;
#ifdef MISTAKE
  auto c = sc::einsum<"ij,i->j">(a, b);  // error: at_index<'i'>, names_differ<batch, token>
#else
  auto c = sc::einsum<"ij,j->i">(a, b);
#endif
}
