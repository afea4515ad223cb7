#include <shapecast/shapecast.hpp>

namespace sc = shapecast;

int main() {
  const sc::tensor<float, sc::shape<2, 3>> a{{1, 2, 3}, {4, 5, 6}};
  const sc::tensor<float, sc::shape<3>> b{10, 20, 30};
  const sc::tensor<float, sc::shape<2, 3>> sum = a + b;
  return sum(1, 2) == 36 ? 0 : 1;
}
