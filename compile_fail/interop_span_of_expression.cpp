#include <shapecast/shapecast.hpp>
#include <shapecast/interop/span.hpp>
namespace sc = shapecast;

void f(const sc::tensor<float, sc::shape<3>>& x) {
#ifdef MISTAKE
  auto s = sc::as_span(x + 1);  // error: lazy_expression_has_no_memory_try_eval
#else
  auto s = sc::as_span(x);
#endif
}
