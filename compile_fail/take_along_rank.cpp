#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> x;
  sc::tensor<int, sc::shape<4>> labels;
#ifdef MISTAKE
  auto y = sc::take_along<1>(x, labels);  // error: <4, 3> ... <4> ... ranks_differ<2, 1>
#else
  auto y = sc::take_along<1>(x, sc::unsqueeze<1>(labels));
#endif
}
