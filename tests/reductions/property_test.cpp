// Every reduction against the naive reference, over random ranks, axes and layouts.
#include "support/lanes.hpp"

using namespace reference;
using std::int64_t;

namespace {

template <class T>
struct trial {
  explicit trial(int seed)
      : random(seed),
        x(random, shape_for(random, seed)),
        axes(axes_for(random, x.values.shape.size())),
        keep(random.one_in(2)) {}

  /// `f` takes the options of a reduction. With `any_shape`, both calls have one type.
  template <class F>
  std::string compare(F f, double (*naive)(const lane&), double tolerance = 0) const {
    const auto actual = keep ? f(sc::axes(axes), sc::keepdims) : f(sc::axes(axes));
    return difference(actual, reduce<sc::value_of<decltype(actual)>>(x.values, axes, keep, naive), tolerance);
  }

  generator random;
  operand<T> x;
  indices axes;
  bool keep;
};

double count_of(const lane& x) { return static_cast<double>(std::ssize(x) - std::count(x.begin(), x.end(), 0)); }

lane magnitudes(lane x) {
  for (double& value : x) value = std::abs(value);
  return x;
}

}  // namespace

#define TRIAL(T, seeds)                       \
  const int seed = GENERATE(range(0, seeds)); \
  const trial<T> t(seed);                     \
  const auto& x = t.x.view;                   \
  INFO("seed " << seed << ", shape " << text_of(t.x.values.shape) << ", axes " << text_of(t.axes))
#define CALL(f, ...) [&](const auto&... options) { return sc::f(__VA_ARGS__, options...); }

TEMPLATE_TEST_CASE("sums and extremes agree with the reference", "", float, std::int8_t, bool) {
  TRIAL(TestType, 160);
  CHECK(t.compare(CALL(sum, x), sum_of) == "");
  if (x.size() > 0) CHECK(t.compare(CALL(max, x), max_of) == "");
}

TEST_CASE("a sum that goes in chunks counts every element once") {
  const indices shape = GENERATE(indices{600001}, indices{35001, 17}, indices{3, 200003}, indices{70, 3, 2600});
  sc::tensor<float> x(sc::any_shape(shape), sc::uninitialized);
  for (index_t i = 0; i < x.size(); ++i) x.data()[i] = static_cast<float>(i % 11);
  const auto view = sc::view(std::as_const(x).data(), x.shape(), x.strides());
  for (const index_t axis : {index_t{0}, std::ssize(shape) - 1}) {
    CAPTURE(text_of(shape), axis);
    const index_t extent = x.extent(axis), step = x.strides()[axis];
    std::vector<float> expected(static_cast<std::size_t>(x.size() / extent));
    for (index_t i = 0; i < x.size(); ++i) expected.data()[i / (step * extent) * step + i % step] += x.data()[i];
    const sc::tensor<float> sums = sc::sum(view, sc::axes{axis});
    CHECK(std::equal(sums.begin(), sums.end(), expected.begin(), expected.end()));
  }
}

TEST_CASE("statistics agree with the reference") {
  TRIAL(double, 80);
  CHECK(t.compare(CALL(mean, x), mean_of, 1e-12) == "");
  CHECK(t.compare(CALL(var, x), var_of, 1e-12) == "");
  const auto sample_deviation = [](const lane& v) {
    const auto n = static_cast<double>(v.size());
    return std::sqrt(var_of(v) * n / (n - 1));
  };
  CHECK(t.compare(CALL(stddev, x, sc::ddof(1)), sample_deviation, 1e-12) == "");
  if (x.size() > 0) CHECK(t.compare(CALL(min, x), min_of) == "");
}

TEST_CASE("products and logic agree with the reference") {
  TRIAL(int, 80);
  const auto sign = [](const lane& v) {
    return std::count_if(v.begin(), v.end(), [](double e) { return e < 0; }) % 2 == 0 ? 1.0 : -1.0;
  };
  CHECK(t.compare(CALL(prod, sc::where(x < 0, -1, 1)), sign) == "");
  CHECK(t.compare(CALL(count_nonzero, x), count_of) == "");
  CHECK(t.compare(CALL(all_of, x), [](const lane& v) { return std::count(v.begin(), v.end(), 0) == 0 ? 1.0 : 0; }) ==
        "");
  CHECK(t.compare(CALL(any_of, x == 7),
                  [](const lane& v) { return std::count(v.begin(), v.end(), 7) > 0 ? 1.0 : 0; }) == "");
}

TEST_CASE("norms agree with the reference") {
  TRIAL(float, 40);
  const auto euclidean = [](const lane& v) {
    return std::sqrt(std::inner_product(v.begin(), v.end(), v.begin(), 0.0));
  };
  CHECK(t.compare(CALL(vector_norm, x), euclidean, 1e-6) == "");
  CHECK(t.compare(CALL(l1_norm, x), [](const lane& v) { return sum_of(magnitudes(v)); }) == "");
  CHECK(t.compare(CALL(max_norm, x), [](const lane& v) { return v.empty() ? 0 : max_of(magnitudes(v)); }) == "");
}

TEST_CASE("a reduction of broadcast operands is broadcast back, into any layout") {
  TRIAL(float, 120);
  generator random(seed);
  const operand<float> y(random, random.operand_of(t.x.values.shape));
  sample<float> out(random, t.x.values.shape);
  sc::assign(out.view(), x - sc::sum(x + y.view, sc::axes(t.axes), sc::keepdims));
  const auto sums = reduce<float>(reference::map(std::plus{}, t.x.values, y.values), t.axes, true, sum_of);
  CHECK(difference(out.view(), reference::map(std::minus{}, t.x.values, sums)) == "");

  sample<float> reduced(random, sums.shape);
  sc::assign(reduced.view(), sc::sum(x + y.view, sc::axes(t.axes), sc::keepdims));
  CHECK(difference(reduced.view(), sums) == "");
  CHECK(reduced.gaps_are_intact());
}

TEST_CASE("sum_to reverses broadcast_to") {
  TRIAL(float, 80);
  array<float> expected(generator(seed).operand_of(t.x.values.shape));
  for_each_index(t.x.values.shape, [&](const indices& index) { expected[index] += t.x.values[index]; });
  CHECK(difference(sc::sum_to(x, sc::any_shape(expected.shape)), expected) == "");
}
