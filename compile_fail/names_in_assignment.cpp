#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

struct query : sc::axis<> {};
struct key : sc::axis<> {};

void f() {
  sc::tensor<float, sc::dims<query, key>> scores;
  sc::tensor<float, sc::dims<key, query>> turned;
#ifdef MISTAKE
  scores += turned;  // error: cannot_assign ... <key, query> ... <query, key> ... try_transpose
#else
  scores += sc::transpose(turned);
#endif
}
