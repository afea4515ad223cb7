#include <shapecast/shapecast.hpp>
#include <shapecast/interop/span.hpp>
namespace sc = shapecast;

std::array<float, 3> load();

void f() {
#ifdef MISTAKE
  auto v = sc::view(load());  // error: view_of_a_temporary_would_dangle
#else
  auto kept = load();
  auto v = sc::view(kept);
#endif
}
