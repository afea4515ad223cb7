#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<sc::dyn, 1>> predicted;
  sc::tensor<float, sc::shape<sc::dyn>> target;
#ifdef MISTAKE
  auto y = sc::square(sc::exact(predicted) - target);  // error: exact_shapes_differ ... ranks_differ<2, 1>
#else
  auto y = sc::square(sc::exact(predicted) - sc::unsqueeze<-1>(target));
#endif
}
