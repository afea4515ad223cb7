#include "grad/differences.hpp"

using namespace differences;

namespace {

struct sum_of_squares : sc::basic_reducer {
  template <class A>
  static constexpr A identity() {
    return 0;
  }
  static constexpr auto step(const auto& so_far, const auto& x) { return so_far + x * x; }
  static constexpr auto merge(const auto& a, const auto& b) { return a + b; }
  static auto derivative(const auto& x, const auto& /*y*/) { return 2 * x; }
};

sc::axes over;

const auto products_and_extremes = [](const auto& x, const auto& y, const auto& z) {
  return sc::sum(sc::prod(x, over) + sc::max(y, over) + sc::min(z, over));
};

}  // namespace

TEST_CASE("reductions, scans and sorts along any axis") {
  for (int seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    reference::generator random(seed);
    const any_shape shape{random.between(2, 3), random.between(2, 4), random.between(2, 3)};
    const index_t axis = seed % 3;
    over = seed % 2 == 0 ? sc::axes{axis} : sc::axes{0, 2};
    check(products_and_extremes, draw(random, shape), draw(random, shape), draw(random, shape));
    check(
        [&](const auto& x) {
          return score(sc::mean(x, over) + sc::stddev(x, over, sc::ddof(1)) + sc::vector_norm(x, over) +
                       sc::l1_norm(x, over) + sc::max_norm(x, over) + sc::logsumexp(x, over) +
                       sc::reduce<sum_of_squares>(x, over)) +
                 score(sc::cumsum(x, axis) + sc::cumprod(x, axis) + sc::sort(x, axis) + sc::sum(x, over, sc::keepdims));
        },
        draw(random, shape));
  }
}

// The expected values are those of JAX.
TEST_CASE("ties share equally, and zeros in a product divide nothing") {
  over = sc::axes{1};
  const sc::tensor<double> zeros = fixed<2, 3>{{2, 0, 3}, {0, 0, 3}};
  const sc::tensor<double> ties = fixed<2, 3>{{1, 3, 3}, {0, 0, 3}};
  const auto [product, greatest, least] = sc::grad(products_and_extremes, zeros, ties, ties);
  CHECK(values(product) == list{0, 6, 0, 0, 0, 0});
  CHECK(values(greatest) == list{0, 0.5, 0.5, 0, 0, 1});
  CHECK(values(least) == list{1, 0, 0, 0.5, 0.5, 0});

  const auto [sorted, scanned] = sc::vjp([](const auto& x, const auto& y) { return sc::sort(x) + sc::cumprod<0>(y); },
                                         fixed<3>{1, 2, 3}, fixed<3>{5, 5, 1}, fixed<3>{2, 0, 3});
  CHECK(values(sorted) == list{2, 3, 1});
  CHECK(values(scanned) == list{1, 22, 0});
}

TEST_CASE("softmax, the norms and cross_entropy") {
  reference::generator random(7);
  const sc::tensor<int, sc::shape<dyn>> labels{2, 0, 2};
  check(
      [&](const auto& x, const auto& w, const auto& b) {
        return score(sc::softmax<0>(x) + sc::rms_norm(x, w) + sc::layer_norm(x, w, b)) +
               score(sc::cosine_similarity(x, w)) + sc::cross_entropy(x, labels);
      },
      draw(random, sc::shape<dyn, 4>{3}), draw(random, sc::shape<4>{}), draw(random, sc::shape<4>{}));
}
