#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

struct token : sc::axis<> {};
struct feature : sc::axis<8> {};
struct hidden : sc::axis<8> {};

void f() {
  sc::tensor<float, sc::dims<token, feature>> x;
  sc::tensor<float, sc::dims<hidden, feature>> w;
#ifdef MISTAKE
  auto y = sc::matmul(x, w);  // error: cannot_multiply_matrices ... names_differ<feature, hidden> ... try_transpose
#else
  auto y = sc::contract<feature>(x, w);
#endif
}
