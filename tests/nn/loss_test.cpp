#include <shapecast/shapecast.hpp>

#include <cmath>

#include "support/catch.hpp"

namespace sc = shapecast;
using sc::dyn;
using sc::shape;
using sc::tensor;

namespace {

using scores = tensor<double, shape<dyn, 3>>;
using classes = tensor<int, shape<dyn>>;

template <class Logits, class Labels>
concept has_loss = requires(Logits logits, Labels labels) {
  sc::cross_entropy(logits, labels);
};

}  // namespace

TEST_CASE("cross_entropy is the mean of the labels' negative log probabilities") {
  const scores logits{{1, 2, 3}, {0, 0, 0}};
  const double expected = (0.40760596444438 + std::log(3)) / 2;
  CHECK_THAT(sc::cross_entropy(logits, classes{2, 0}).item(), WithinRel(expected, 1e-13));

  const auto deeper = sc::view(logits.data(), sc::any_shape{1, 2, 3});
  const tensor<std::uint8_t, shape<1, 2>> bytes{{2, 0}};
  CHECK_THAT(sc::cross_entropy(deeper, bytes).item(), WithinRel(expected, 1e-13));

  const auto one = sc::view(logits.data(), shape<3>{});
  CHECK_THAT(sc::cross_entropy(one, sc::full(shape<>{}, 2)).item(), WithinRel(0.40760596444438, 1e-13));
}

TEST_CASE("cross_entropy takes huge and masked logits") {
  const scores logits{{1000, 0, -HUGE_VAL}};
  CHECK(sc::cross_entropy(logits, classes{0}).item() == 0);
  CHECK(sc::cross_entropy(logits, classes{1}).item() == 1000);
  CHECK(sc::cross_entropy(logits, classes{2}).item() == HUGE_VAL);
}

TEST_CASE("the gradient of cross_entropy is softmax less the one-hot labels, over the count") {
  const scores logits{{0, std::log(2), std::log(5)}, {7, 7, -HUGE_VAL}};
  const classes labels{2, 0};
  const auto [gradient] = sc::grad([&](const auto& x) { return sc::cross_entropy(x, labels); }, logits);
  const double expected[] = {0.125, 0.25, -0.375, -0.5, 0.5, 0};
  for (int i = 0; i < 6; ++i) CHECK_THAT(gradient.data()[i], WithinAbs(expected[i] / 2, 1e-15));
}

TEST_CASE("cross_entropy refuses bad labels") {
  const scores logits{{1, 2, 3}, {0, 0, 0}};
  CHECK_THROWS_AS(sc::cross_entropy(logits, classes{0, 3}), std::out_of_range);
  CHECK_THROWS_AS(sc::cross_entropy(logits, classes{0, -1}), std::out_of_range);
  CHECK_THROWS_WITH(sc::cross_entropy(logits, classes{0, 3}), ContainsSubstring("label 3 is out of range for 3"));
  CHECK_THROWS_AS(sc::cross_entropy(logits, classes{0}), sc::shape_error);

  STATIC_REQUIRE(has_loss<scores, classes>);
  STATIC_REQUIRE(!has_loss<scores, tensor<float, shape<dyn>>>);
  STATIC_REQUIRE(!has_loss<scores, tensor<int, shape<dyn, 1>>>);
  STATIC_REQUIRE(!has_loss<tensor<double, shape<>>, tensor<int, shape<>>>);
}
