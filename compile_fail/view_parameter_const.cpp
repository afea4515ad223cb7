#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void clear(sc::tensor_view<float, sc::shape<3>> values);

void f() {
  const sc::tensor<float, sc::shape<3>> fixed{1, 2, 3};
  sc::tensor<float, sc::shape<3>> x;
#ifdef MISTAKE
  clear(fixed);  // error: destination_is_read_only
#else
  clear(x);
#endif
}
