#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
#ifdef MISTAKE
  auto v = sc::eval(x).view();  // error: view_of_a_temporary_would_dangle
#else
  auto v = x.view();
#endif
}
