#include <shapecast/shapecast.hpp>
namespace sc = shapecast;

void f() {
  sc::tensor<float, sc::shape<4, 3>> logits;
  sc::tensor<int, sc::shape<4, 1>> labels;
#ifdef MISTAKE
  auto loss = sc::cross_entropy(logits, labels);  // error: expected_shape ... <4> ... got ... <4, 1>
#else
  auto loss = sc::cross_entropy(logits, sc::squeeze<1>(labels));
#endif
}
