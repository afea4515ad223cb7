#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<3>> a, b;
  auto v = a.view();
  auto w = b.view();
#ifdef MISTAKE
  v = w;  // error: view_assignment_is_ambiguous_use_assign_or_rebind
#else
  sc::assign(v, w);
#endif
}
