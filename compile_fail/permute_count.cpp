#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<2, 3, 4>> x;
#ifdef MISTAKE
  auto y = sc::permute<1, 0>(x);  // error: wrong_number_of_axes<2 ... <2, 3, 4>
#else
  auto y = sc::permute<1, 0, 2>(x);
#endif
}
