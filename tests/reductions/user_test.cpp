// A user's reducers, and elements that are not real numbers.
#include "support/lanes.hpp"

using namespace reference;
using sc::dyn;
using sc::shape;
using sc::tensor;

namespace {

/// Its step differs from its merge, and works on packs.
struct sum_of_squares : sc::basic_reducer {
  static constexpr bool vectorized = true;
  template <class A>
  static constexpr A identity() {
    return 0;
  }
  static constexpr auto step(const auto& so_far, const auto& x) { return so_far + x * x; }
  static constexpr auto merge(const auto& a, const auto& b) { return a + b; }
};

struct interval {
  constexpr interval() = default;
  constexpr explicit interval(float x) : low(x), high(x) {}
  float low = inf;
  float high = -inf;
};

/// Its accumulator and its result have different types.
struct peak_to_peak {
  static constexpr bool needs_elements = true;
  template <class T>
  using accumulator = interval;
  template <class A>
  static constexpr A identity() {
    return {};
  }
  static constexpr interval step(interval a, const interval& b) {
    a.low = std::min(a.low, b.low);
    a.high = std::max(a.high, b.high);
    return a;
  }
  static constexpr interval merge(const interval& a, const interval& b) { return step(a, b); }
  template <class A>
  static constexpr float finish(const interval& all, index_t /*count*/) {
    return all.high - all.low;
  }
};

constexpr tensor<float, shape<3>> three{1, -2, 3};
static_assert(sc::reduce<sum_of_squares>(three).item() == 14);
static_assert(sc::reduce<peak_to_peak, 0>(three).item() == 5);

/// Owns memory, so that a sanitiser sees a missed constructor or destructor.
struct boxed {
  boxed() : boxed(0) {}
  explicit boxed(double x) : cell{x} { ++alive; }
  boxed(const boxed& other) : cell(other.cell) { ++alive; }
  boxed& operator=(const boxed&) = default;
  ~boxed() { --alive; }

  friend boxed operator+(const boxed& a, const boxed& b) { return boxed(a.get() + b.get()); }
  friend boxed operator-(const boxed& a, const boxed& b) { return boxed(a.get() - b.get()); }
  friend boxed operator/(const boxed& a, const boxed& b) { return boxed(a.get() / b.get()); }
  friend bool operator<(const boxed& a, const boxed& b) { return a.get() < b.get(); }
  double get() const { return cell.at(0); }

  std::vector<double> cell;
  static inline long alive = 0;
};

array<double> unboxed(const tensor<boxed>& x) {
  array<double> result(extents_of(x.shape()));
  std::transform(x.begin(), x.end(), result.values.begin(), [](const boxed& b) { return b.get(); });
  return result;
}

}  // namespace

TEST_CASE("a user's reducers work on any axes and layout") {
  const int seed = GENERATE(range(0, 60));
  generator random(seed);
  const operand<float> x(random, shape_for(random, seed));
  const indices axes = axes_for(random, x.values.shape.size());
  INFO("seed " << seed);
  const auto squares = [](const lane& v) { return std::inner_product(v.begin(), v.end(), v.begin(), 0.0); };
  CHECK(difference(sc::reduce<sum_of_squares>(x.view, sc::axes(axes)), reduce<float>(x.values, axes, false, squares),
                   1e-5) == "");
  if (x.view.size() == 0) return;
  CHECK(difference(sc::reduce<peak_to_peak>(x.view, sc::axes(axes), sc::keepdims),
                   reduce<float>(x.values, axes, true, [](const lane& v) { return max_of(v) - min_of(v); })) == "");
}

TEST_CASE("a user's reducer may refuse an empty set") {
  CHECK_THROWS_AS(sc::reduce<peak_to_peak>(tensor<float>(sc::any_shape{0})), sc::shape_error);
}

TEST_CASE("complex numbers reduce, and their spread is real") {
  using z = std::complex<float>;
  const tensor<z, shape<dyn, dyn>> x{{z(3, 4), z(0, 1)}, {z(-3, -4), z(0, 3)}};
  check_values<z>(sc::sum(x, 0), {z(0, 0), z(0, 4)});
  check_values<z>(sc::sum(x, 1), {z(3, 5), z(-3, -1)});
  check_values<z>(sc::prod<0>(x), {z(7, -24), z(-3, 0)});
  check_values<z>(sc::cumsum<1>(x), {z(3, 4), z(3, 5), z(-3, -4), z(-3, -1)});
  check_values<float>(sc::var<0>(x), {25, 1});
  check_values<float>(sc::l1_norm<0>(x), {10, 4}, 1e-6);
  check_values<std::int64_t>(sc::count_nonzero(x), {4});
}

TEST_CASE("elements that own memory are reduced, ordered and shared") {
  const index_t axis = GENERATE(0, 1);
  const auto values = generator(1).values<double>({70, 5});
  {
    tensor<boxed> x(sc::any_shape{70, 5});
    std::transform(values.values.begin(), values.values.end(), x.begin(), [](double v) { return boxed(v); });
    const auto in_order = [](lane v) { return std::sort(v.begin(), v.end()), v; };
    CHECK(difference(unboxed(sc::sum(x, axis)), reduce<double>(values, {axis}, false, sum_of)) == "");
    CHECK(difference(unboxed(sc::sort(x, axis)), transform<double>(values, axis, x.extent(axis), in_order)) == "");
    CHECK(difference(unboxed(sc::top_k(x, 3, sc::smallest, axis).values),
                     transform<double>(values, axis, 3, in_order)) == "");
    const auto centred = sc::let(x + x, [&](const auto& y) { return y - sc::mean(y, axis, sc::keepdims); });
    const auto means = reduce<double>(values, {axis}, true, mean_of);
    CHECK(difference(unboxed(centred), reference::map([](double v, double m) { return 2 * (v - m); }, values, means),
                     1e-12) == "");
  }
  CHECK(boxed::alive == 0);
}
