// Accuracy, NaN, empty operands and integer widths.
#include "support/lanes.hpp"

using reference::check_values;
using reference::inf;
using sc::any_shape;
using sc::axes;
using sc::index_t;
using sc::tensor;
using std::int64_t;

namespace {

using floats = sc::strided_view<const float>;
template <class T>
using list = tensor<T, sc::shape<sc::dyn>>;

floats as_view(const list<float>& x) { return sc::view(x.data(), any_shape{x.size()}, {1}); }

void check_all_near(const tensor<float>& actual, double expected) {
  for (const float value : actual) CHECK_THAT(value, WithinRel(expected, 1e-6));
}

}  // namespace

TEST_CASE("a float sum of 2^25 ones does not stall") {
  const float ones[] = {1, 1};
  constexpr index_t n = 1 << 25;
  check_all_near(sc::sum(sc::ones<float>(any_shape{n})), n);
  check_all_near(sc::mean(floats(sc::view(+ones, any_shape{n, 2}, {0, 1})), axes{0}), 1);
}

TEST_CASE("10^7 times 0.1 is accurate on every axis") {
  constexpr index_t n = 10'000'000;
  const std::vector<float> tenths(n, 0.1f);
  for (const index_t width : {1, 2, 5, 40}) {
    INFO("width " << width);
    const index_t length = n / width;
    const double expected = 0.1 * static_cast<double>(length);
    check_all_near(sc::sum(floats(sc::view(tenths.data(), any_shape{length, width}, {width, 1})), axes{0}), expected);
    check_all_near(sc::sum(floats(sc::view(tenths.data(), any_shape{width, length}, {length, 1})), axes{1}), expected);
  }
  check_all_near(sc::sum(floats(sc::view(tenths.data(), any_shape{n / 4, 2}, {4, 1})), axes{0, 1}), 0.05 * n);
}

TEST_CASE("variance does not cancel") {
  const list<float> x{10001, 10002, 10003};
  check_values<float>(sc::var(as_view(x)), {0.6666667f}, 1e-7);
  check_values<float>(sc::var(as_view(x), sc::ddof(1)), {1});
  check_values<float>(sc::var(as_view(x), sc::ddof(3)), {inf});
  check_values<float>(sc::var(as_view(x), sc::ddof(4)), {inf});
  check_values<float>(sc::var(as_view(x), sc::ddof(inf)), {inf});
  check_values<float>(sc::var(as_view(x), sc::ddof(-inf)), {0});
}

TEST_CASE("extremes have the right identity") {
  check_values<float>(sc::max(as_view({-3, -8})), {-3});
  check_values<float>(sc::max(as_view({-inf})), {-inf});
  check_values<float>(sc::min(as_view({inf})), {inf});
  check_values<int64_t>(sc::argmax<0>(as_view({-inf, -inf})), {0});
  check_values<int64_t>(sc::max(list<int64_t>{INT64_MIN}), {INT64_MIN});
}

TEST_CASE("a NaN at each position in turn is found") {
  const index_t length = GENERATE(1, 3, 8, 17, 67, 131);
  const index_t lanes = GENERATE(1, 35);
  const bool across = GENERATE(false, true);
  tensor<float> memory = reference::random_floats({length * lanes});
  const floats x = sc::view(memory.data(), any_shape{lanes, length}, {across ? 1 : length, across ? lanes : 1});
  int wrong = 0;
  for (index_t at = 0; at < length; ++at) {
    const index_t lane = at % lanes;
    float& element = memory(across ? at * lanes + lane : lane * length + at);
    element = reference::nan;
    for (const tensor<float>& result : {sc::eval(sc::max(x, axes{1})), sc::eval(sc::min(x, axes{1}))}) {
      for (index_t i = 0; i < lanes; ++i) wrong += std::isnan(result(i)) != (i == lane) ? 1 : 0;
    }
    wrong += sc::eval(sc::argmax<1>(x))(lane) != at || sc::eval(sc::argmin<1>(x))(lane) != at ? 1 : 0;
    element = 0;
  }
  INFO(lanes << " lanes of " << length << ", across " << across);
  CHECK(wrong == 0);
}

TEST_CASE("the first of several NaNs wins, and NaN is not zero") {
  const list<float> x{1, reference::nan, inf, reference::nan};
  check_values<int64_t>(sc::argmax<0>(as_view(x)), {1});
  check_values<bool>(sc::all_of(as_view(x)), {true});
  check_values<float>(sc::max_norm(as_view(x)), {reference::nan});
}

TEST_CASE("empty operands give the identity") {
  const floats x = sc::view(static_cast<const float*>(nullptr), any_shape{0, 3}, {3, 1});
  check_values<float>(sc::sum(x, axes{0}), {0, 0, 0});
  check_values<float>(sc::prod(x), {1});
  check_values<bool>(sc::all_of(x), {true});
  check_values<float>(sc::mean(x), {reference::nan});
  check_values<float>(sc::var(x), {reference::nan});
  check_values<float>(sc::max_norm(x), {0});
  CHECK(sc::eval(sc::mean(x, axes{1})).shape() == any_shape{0});
}

TEST_CASE("narrow integers are summed in 64 bits, which wrap") {
  const list<std::uint8_t> bytes{200, 200, 200};
  check_values<std::uint64_t>(sc::sum(bytes), {600});
  check_values<std::uint64_t>(sc::cumprod<0>(bytes), {200, 40000, 8000000});
  check_values<double>(sc::mean(bytes), {200});
  check_values<int64_t>(sc::sum(list<int>{INT32_MAX, INT32_MAX}), {int64_t{2} * INT32_MAX});
  check_values<int64_t>(sc::sum(list<int64_t>{INT64_MAX, 1}), {INT64_MIN});
}
