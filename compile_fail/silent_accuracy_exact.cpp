#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<int, sc::shape<sc::dyn>> predicted;
  sc::tensor<int, sc::shape<sc::dyn, 1>> labels;
#ifdef MISTAKE
  auto y = sc::exact(predicted) == labels;  // error: exact_shapes_differ ... ranks_differ<1, 2>
#else
  auto y = sc::exact(predicted) == sc::squeeze<1>(labels);
#endif
}
