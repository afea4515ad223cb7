#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  struct row : sc::axis<> {};
  struct column : sc::axis<> {};
  sc::tensor<float, sc::dims<row>> x;
#ifdef MISTAKE
  auto y = sc::sum<column>(x);  // error: no_axis_named ... column ... row
#else
  auto y = sc::sum<row>(x);
#endif
}
