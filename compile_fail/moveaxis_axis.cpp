#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<2, 3, 4>> x;
#ifdef MISTAKE
  auto y = sc::moveaxis<-4, 0>(x);  // error: axis_out_of_range<-4 ... <2, 3, 4>
#else
  auto y = sc::moveaxis<-1, 0>(x);
#endif
}
