#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<32, 5, 4>> q;
  sc::tensor<float, sc::shape<8, 4, 5>> k;
#ifdef MISTAKE
  auto y = sc::matmul(q, k);  // error: cannot_multiply_matrices ... <32, 5, 4> ... <8, 4, 5> ... sizes_differ<32, 8>
#else
  auto y = sc::matmul(sc::reshape<8, 4, 5, 4>(q), sc::unsqueeze<1>(k));
#endif
}
