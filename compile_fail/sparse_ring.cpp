#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<bool, sc::shape<4>> mask;
#ifdef MISTAKE
  auto c = sc::to_sparse(mask);  // error: entries_must_be_a_ring_but_are<bool>
#else
  auto c = sc::to_dense(mask);
#endif
}
