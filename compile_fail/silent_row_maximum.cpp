#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

struct batch : sc::axis<> {};
struct query : sc::axis<> {};
struct key : sc::axis<> {};

void f() {
  sc::tensor<float, sc::dims<batch, query, key>> scores;
#ifdef MISTAKE
  auto y = scores - sc::max<key>(scores);  // error: cannot_broadcast ... names_differ<key, query> ... try_keepdims
#else
  auto y = scores - sc::max<key>(scores, sc::keepdims);
#endif
}
