#include <shapecast/shapecast.hpp>

#include "support/lanes.hpp"

using namespace reference;
using sc::dyn;
using sc::shape;
using sc::tensor;

namespace {

double log_sum_exp(const lane& x) {
  if (x.empty()) return -inf;
  const double peak = max_of(x);
  double sum = 0;
  for (const double value : x) sum += std::exp(value - peak);
  return peak + std::log(sum);
}
lane log_shares(lane x) {
  const double total = log_sum_exp(x);
  for (double& value : x) value -= total;
  return x;
}
lane shares(lane x) {
  x = log_shares(x);
  for (double& value : x) value = std::exp(value);
  return x;
}

using mixed = tensor<float, shape<dyn, 2>>;
static_assert(is_a<decltype(sc::softmax<0>(mixed())), float, shape<dyn, 2>>);
static_assert(is_a<decltype(sc::log_softmax(mixed(), 1)), float, shape<dyn, 2>>);
static_assert(is_a<decltype(sc::logsumexp<0>(mixed())), float, shape<2>>);
static_assert(is_a<decltype(sc::logsumexp<1>(mixed(), sc::keepdims)), float, shape<dyn, 1>>);
static_assert(is_a<decltype(sc::softmax<0>(tensor<std::uint8_t, shape<3>>())), float, shape<3>>);
static_assert(is_a<decltype(sc::logsumexp(tensor<int, shape<3>>())), double, shape<>>);

}  // namespace

TEST_CASE("softmax and its logarithms agree with the reference") {
  const int seed = GENERATE(range(0, 80));
  generator random(seed);
  const operand<float> x(random, shape_for(random, seed, 1));
  const index_t axis = random.between(-x.view.rank(), x.view.rank() - 1);
  const index_t extent = x.view.extent(axis);
  INFO("seed " << seed << ", shape " << text_of(x.values.shape) << ", axis " << axis);
  CHECK(difference(sc::softmax(x.view, axis), transform<float>(x.values, axis, extent, shares), 1e-6) == "");
  CHECK(difference(sc::log_softmax(x.view, axis), transform<float>(x.values, axis, extent, log_shares), 1e-6) == "");
  const indices axes = axes_for(random, x.values.shape.size());
  CHECK(difference(sc::logsumexp(x.view, sc::axes(axes)), reduce<float>(x.values, axes, false, log_sum_exp), 1e-6) ==
        "");
  CHECK(difference(sc::logsumexp(x.view, sc::axes(axes), sc::keepdims),
                   reduce<float>(x.values, axes, true, log_sum_exp), 1e-6) == "");
}

TEST_CASE("large and infinite scores") {
  const float none = reference::nan;
  const tensor<float, shape<5, 2>> x{{1000, 1000}, {-inf, 3}, {-inf, -inf}, {inf, 1}, {none, 1}};
  check_values<float>(sc::softmax<-1>(x), {0.5f, 0.5f, 0, 1, none, none, none, none, none, none});
  const float half = std::log(0.5f);
  check_values<float>(sc::log_softmax<-1>(x), {half, half, -inf, 0, none, none, none, none, none, none}, 1e-6);
  check_values<float>(sc::logsumexp<-1>(x), {1000 - half, 3, -inf, inf, none}, 1e-6);
}

TEST_CASE("an empty lane gives no shares, and a total of -inf") {
  const sc::strided_view<const float> x = sc::view(static_cast<const float*>(nullptr), sc::any_shape{2, 0}, {0, 1});
  check_values<float>(sc::softmax(x, 1), {});
  check_values<float>(sc::logsumexp(x, sc::axes{1}), {-inf, -inf});
  CHECK_THROWS_AS(sc::softmax(x, 2), sc::shape_error);
}

TEST_CASE("softmax reads a lazy operand once, along any axis and under a transpose") {
  const indices extents = GENERATE(indices{7000, 3}, indices{3, 17000}, indices{150, 170}, indices{5, 70, 90});
  const index_t axis = GENERATE(0, 1, -1);
  INFO("shape " << text_of(extents) << ", axis " << axis);
  const tensor<float> x = random_floats(extents);
  index_t calls = 0;
  const auto counted = sc::map(counter{&calls}, x);
  const auto expected = transform<float>(read(x), axis, x.extent(axis), shares);
  CHECK(difference(sc::softmax(counted, axis), expected, 1e-6) == "");
  CHECK(std::exchange(calls, 0) == x.size());
  const tensor<float> turned = sc::transpose(sc::softmax(counted, axis));
  CHECK(difference(sc::transpose(turned), expected, 1e-6) == "");
  CHECK(std::exchange(calls, 0) == x.size());
  const tensor<float> totals = sc::logsumexp(counted, axis);
  CHECK(calls == x.size());
}

TEST_CASE("softmax is the formula written out, takes a tile of scratch, and works in place") {
  tensor<float> x = random_floats({600, 1000});
  tensor<float> y;
  CHECK(scratch_for([&] { y = sc::softmax<-1>(x); }) < x.nbytes() / 4);
  const auto by_hand = sc::let(sc::exp(x - sc::max<-1>(x, sc::keepdims)),
                               [](const auto& e) { return e / sc::sum<-1>(e, sc::keepdims); });
  const auto expected = read(y);
  CHECK(difference(by_hand, expected, 1e-6) == "");
  x = sc::softmax<-1>(x);
  CHECK(std::equal(x.begin(), x.end(), y.begin()));
}
