#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void layer(sc::tensor_view<const float, sc::shape<sc::dyn, 128>> input);

void f() {
  sc::tensor<double, sc::shape<8, 128>> doubles;
  sc::tensor<float, sc::shape<8, 128>> floats;
#ifdef MISTAKE
  // clang: double ... const float ... deleted
  layer(doubles);  // error: cannot_view_elements_of<double ... const float>
#else
  layer(floats);
#endif
}
