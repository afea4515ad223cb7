// argmin, argmax, top_k, sorts and scans.
#include "support/lanes.hpp"

using namespace reference;
using sc::any_shape;
using sc::tensor;
using std::int64_t;

namespace {

double first_max(const lane& x) { return static_cast<double>(std::max_element(x.begin(), x.end()) - x.begin()); }
double first_min(const lane& x) { return static_cast<double>(std::min_element(x.begin(), x.end()) - x.begin()); }

lane ranking(const lane& x, double sign) {
  lane order(x.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](double a, double b) {
    return sign * x[static_cast<std::size_t>(a)] < sign * x[static_cast<std::size_t>(b)];
  });
  return order;
}
lane ascending(const lane& x) { return ranking(x, 1); }
lane descending(const lane& x) { return ranking(x, -1); }
lane sorted(lane x) { return std::sort(x.begin(), x.end()), x; }
lane running_sum(lane x) { return std::partial_sum(x.begin(), x.end(), x.begin()), x; }

using list = tensor<float, sc::shape<sc::dyn>>;
sc::strided_view<const float> as_view(const list& x) { return sc::view(x.data(), any_shape{x.size()}, {1}); }

}  // namespace

// Values lie between -50 and 50, so ties are common.
#define LANE_TRIAL(T, seeds)                                              \
  const int seed = GENERATE(range(0, seeds));                             \
  generator random(seed);                                                 \
  const operand<T> x(random, shape_for(random, seed, 1));                 \
  const index_t axis = random.between(-x.view.rank(), x.view.rank() - 1); \
  const index_t extent = x.view.extent(axis);                             \
  INFO("seed " << seed << ", shape " << text_of(x.values.shape) << ", axis " << axis << " of " << extent)

TEMPLATE_TEST_CASE("argmin and argmax find the first extreme", "", float, std::uint8_t, bool) {
  LANE_TRIAL(TestType, 80);
  if (x.view.size() == 0) return;
  CHECK(difference(sc::argmax(x.view, axis), reduce<int64_t>(x.values, {axis}, false, first_max)) == "");
  CHECK(difference(sc::argmin(x.view, axis, sc::keepdims), reduce<int64_t>(x.values, {axis}, true, first_min)) == "");
  const indices all = random.permutation(x.values.shape.size());
  CHECK(difference(sc::argmax(x.view), reduce<int64_t>(x.values, all, false, first_max)) == "");
}

TEST_CASE("top_k is the start of a stable sort, of memory or of a lazy operand") {
  LANE_TRIAL(float, 100);
  const index_t k = random.one_in(4) ? random.pick({0, extent}) : random.between(0, std::min<index_t>(extent, 9));
  const auto [values, positions] = sc::top_k(x.view, k, sc::smallest, axis);
  CHECK(difference(values, transform<float>(x.values, axis, k, sorted)) == "");
  CHECK(difference(positions, transform<int64_t>(x.values, axis, k, ascending)) == "");
  CHECK(difference(sc::top_k(x.view * 2, k, axis).indices, transform<int64_t>(x.values, axis, k, descending)) == "");
}

TEST_CASE("sorts and scans agree with the reference") {
  LANE_TRIAL(float, 80);
  CHECK(difference(sc::sort(x.view, axis), transform<float>(x.values, axis, extent, sorted)) == "");
  CHECK(difference(sc::argsort(-x.view, axis), transform<int64_t>(x.values, axis, extent, descending)) == "");
  const auto sums = transform<float>(x.values, axis, extent, running_sum);
  sample<float> out(random, x.values.shape, true);
  sc::assign(out.view(), sc::cumsum(x.view, axis));
  CHECK(difference(out.view(), sums) == "");
  CHECK(difference(sc::cumsum(x.view, axis) - x.view, reference::map(std::minus{}, sums, x.values)) == "");
}

TEST_CASE("NaN sorts last, and is the largest in top_k") {
  const list x{2, reference::nan, -inf, 2, inf, reference::nan};
  check_values<float>(sc::sort(as_view(x)), {-inf, 2, 2, inf, reference::nan, reference::nan});
  check_values<int64_t>(sc::argsort(as_view(x)), {2, 0, 3, 4, 1, 5});
  check_values<int64_t>(sc::top_k<0>(as_view(x), 4, sc::largest).indices, {1, 5, 4, 0});
  check_values<int64_t>(sc::top_k<0, 5>(as_view(x), sc::smallest).indices, {2, 0, 3, 4, 1});

  list many(sc::shape<sc::dyn>{100});
  many = reference::nan;
  many(70) = 1;
  check_values<int64_t>(sc::top_k<0>(as_view(many), 2, sc::smallest).indices, {70, 0});
}

TEST_CASE("top_k refuses a k that the axis cannot give") {
  const list x{1, 2, 3};
  CHECK_THROWS_WITH(sc::top_k<0>(as_view(x), 4), "cannot take the top 4 on axis 0 of shape (3,)");
  CHECK_THROWS_AS(sc::top_k<0>(as_view(x), -1), sc::shape_error);
}

TEST_CASE("scans with no axis flatten, and may overwrite their operand") {
  tensor<int64_t, sc::shape<2, 2>> x{{1, 2}, {3, 4}};
  check_values<int64_t>(sc::cumprod(x), {1, 2, 6, 24});
  x = sc::cumsum<0>(x);
  check_values<int64_t>(x, {1, 2, 4, 6});
}

TEST_CASE("the nearest points are selected with no table of distances") {
  const auto queries = random_floats({40, 1, 3}, 1);
  const auto points = random_floats({50000, 3}, 2);
  const auto distances = sc::sum<-1>(sc::square(queries - points));
  tensor<int64_t> nearest;
  CHECK(scratch_for([&] { nearest = sc::top_k<-1>(distances, 5, sc::smallest).indices; }) < distances.nbytes() / 8);
  const tensor<float> table = distances;
  CHECK(difference(nearest, read(sc::top_k<-1>(table, 5, sc::smallest).indices)) == "");
}

TEST_CASE("a search of a long lazy lane keeps only a piece of it") {
  const auto x = -sc::abs(sc::arange<int>(3'000'000) - 2'345'678);
  int64_t found = 0;
  CHECK(scratch_for([&] { found = sc::argmax(x).item(); }) < x.nbytes() / 10);
  CHECK(found == 2'345'678);
}
