#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
#ifdef MISTAKE
  sc::tensor_view<float, sc::shape<4, 3>> v = sc::eval(x + 1);  // error: view_of_a_temporary_would_dangle
#else
  auto kept = sc::eval(x + 1);
  sc::tensor_view<float, sc::shape<4, 3>> v = kept;
#endif
}
