#include <shapecast/shapecast.hpp>
#include <shapecast/io/npy.hpp>
namespace sc = shapecast;

void f() {
#ifdef MISTAKE
  sc::tensor_view<const float> v = sc::map_npy<float>("x.npy");  // error: view_of_a_temporary_would_dangle
#else
  auto kept = sc::map_npy<float>("x.npy");
  sc::tensor_view<const float> v = kept;
#endif
}
