#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

std::vector<float> load();

void f() {
#ifdef MISTAKE
  auto v = sc::view(load(), sc::shape<4>{});  // error: view_of_a_temporary_would_dangle
#else
  auto kept = load();
  auto v = sc::view(kept, sc::shape<4>{});
#endif
}
