// The functions that the array API standard adds to the core's.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <shapecast/shapecast.hpp>
#include <vector>

#include "support/random.hpp"

using sc::any_shape;
using sc::dyn;
using sc::index_t;
using sc::shape;
using sc::tensor;

namespace {

using numbers = std::vector<double>;
using doubles = tensor<double, shape<dyn>>;
constexpr double inf = HUGE_VAL;

/// Element by element, which needs no kernel for each expression.
template <class E>
numbers each(const E& e) {
  numbers all;
  for (const auto x : e) all.push_back(static_cast<double>(x));
  return all;
}

tensor<double> counting(const any_shape& extents) {
  tensor<double> made(extents);
  double next = 0;
  for (double& x : made) x = next++;
  return made;
}

template <class T>
bool same(T a, T b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

}  // namespace

#define CHECK_IS_OPERATOR(call, ...) STATIC_REQUIRE(std::is_same_v<decltype(sc::call), decltype(__VA_ARGS__)>)

TEST_CASE("the operators' names build the operators' expressions") {
  const tensor<int, shape<2>> a{4, -2}, b{1, 3};
  CHECK_IS_OPERATOR(add(a, b), a + b);
  CHECK_IS_OPERATOR(subtract(a, b), a - b);
  CHECK_IS_OPERATOR(multiply(a, b), a * b);
  CHECK_IS_OPERATOR(divide(a, b), a / b);
  CHECK_IS_OPERATOR(remainder(a, b), a % b);
  CHECK_IS_OPERATOR(negative(a), -a);
  CHECK_IS_OPERATOR(positive(a), +a);
  CHECK_IS_OPERATOR(bitwise_and(a, b), a & b);
  CHECK_IS_OPERATOR(bitwise_or(a, b), a | b);
  CHECK_IS_OPERATOR(bitwise_xor(a, b), a ^ b);
  CHECK_IS_OPERATOR(bitwise_invert(a), ~a);
  CHECK_IS_OPERATOR(bitwise_left_shift(a, b), a << b);
  CHECK_IS_OPERATOR(bitwise_right_shift(a, b), a >> b);
  CHECK_IS_OPERATOR(equal(a, b), a == b);
  CHECK_IS_OPERATOR(not_equal(a, b), a != b);
  CHECK_IS_OPERATOR(less(a, b), a < b);
  CHECK_IS_OPERATOR(less_equal(a, b), a <= b);
  CHECK_IS_OPERATOR(greater(a, b), a > b);
  CHECK_IS_OPERATOR(greater_equal(a, b), a >= b);
  CHECK_IS_OPERATOR(logical_and(a, b), a && b);
  CHECK_IS_OPERATOR(logical_or(a, b), a || b);
  CHECK_IS_OPERATOR(logical_not(a), !a);
  CHECK(each(sc::reciprocal(a)) == numbers{0.25, -0.5});
}

TEST_CASE("logaddexp and nextafter agree with the C library on every pair of awkward values") {
  using limits = std::numeric_limits<float>;
  std::vector<float> sizes{0, limits::denorm_min(), limits::min(), 1e-3f, 1, 1.5f, 30, 1000, limits::max(), HUGE_VALF};
  std::vector<float> from{NAN, 1, NAN}, to{1, NAN, NAN};
  for (const float a : sizes) {
    for (const float b : sizes) from.insert(from.end(), {a, a, -a, -a}), to.insert(to.end(), {b, -b, b, -b});
  }
  const shape<dyn> count{from.size()};
  const auto a = sc::view(from, count), b = sc::view(to, count);
  const tensor sums = sc::logaddexp(a, b), steps = sc::nextafter(a, b);
  for (index_t i = 0; i < count.size(); ++i) {
    CAPTURE(a(i), b(i), sums(i));
    const double x = a(i), y = b(i);
    const double sum = x == y ? x + std::log(2.0) : std::fmax(x, y) + std::log1p(std::exp(-std::abs(x - y)));
    REQUIRE(reference::is_close(sums(i), static_cast<float>(sum), 1e-6));
    REQUIRE(same(steps(i), std::nextafter(a(i), b(i))));
    REQUIRE(same(sc::nextafter(x, y).item(), std::nextafter(x, y)));
  }
}

TEST_CASE("nextafter of 16-bit floats takes a 16-bit step") {
  const tensor<sc::float16, shape<dyn>> x{sc::float16(1), sc::float16(-1), sc::float16(0), sc::float16(65504)};
  CHECK(each(sc::eval(sc::nextafter(x, inf))) == numbers{1 + 0x1p-10, -1 + 0x1p-11, 0x1p-24, inf});
  CHECK(each(sc::nextafter(x, -1.0)) == numbers{1 - 0x1p-11, -1, -0x1p-24, 65472});
  CHECK(std::isnan(each(sc::nextafter(x, double{NAN}))[0]));
}

TEST_CASE("searchsorted agrees with the standard library") {
  reference::generator random(7);
  for (index_t size = 0; size < 40; ++size) {
    std::vector<int> table;
    for (index_t i = 0; i < size; ++i) table.push_back(static_cast<int>(random.between(0, 10)));
    std::sort(table.begin(), table.end());
    std::vector<int> backward(table.rbegin(), table.rend());
    const auto strided = sc::flip(sc::view(backward.data(), shape<dyn>{size}));
    const tensor<double> values = (counting({2, 13}) - 2) * 0.5;
    const auto left = sc::searchsorted(strided, values), right = sc::searchsorted(strided, values, sc::side::right);
    REQUIRE(left.shape() == values.shape());
    for (index_t i = 0; i < values.size(); ++i) {
      REQUIRE(left.data()[i] == std::lower_bound(table.begin(), table.end(), values.data()[i]) - table.begin());
      REQUIRE(right.data()[i] == std::upper_bound(table.begin(), table.end(), values.data()[i]) - table.begin());
    }
  }
  const doubles with_nan{1, inf, NAN, NAN};
  CHECK(sc::searchsorted(with_nan, double{NAN}).item() == 2);
  CHECK(sc::searchsorted(with_nan, double{NAN}, sc::side::right).item() == 4);
  CHECK(sc::searchsorted(sc::arange<std::uint8_t, 5>(), 300).item() == 5);
  CHECK_THROWS_WITH(sc::searchsorted(counting({2, 2}), 1.0), ContainsSubstring("one axis, not the shape (2, 2)"));
}

TEST_CASE("scans may include their initial value, and diff undoes a sum") {
  const tensor<double> x = counting({2, 3});
  const tensor sums = sc::cumulative_sum(x, sc::include_initial, 1);
  CHECK(each(sums) == numbers{0, 0, 1, 3, 0, 3, 7, 12});
  CHECK(each(sc::eval(sc::diff(sums))) == each(x));
  CHECK(each(sc::diff(x, 0)) == numbers{3, 3, 3});
  CHECK(each(sc::cumulative_sum(x, 0)) == numbers{0, 1, 2, 3, 5, 7});
  CHECK(each(sc::cumulative_prod(doubles{2, 3}, sc::include_initial)) == numbers{1, 2, 6});
  CHECK(each(sc::eval(sc::cumulative_sum(counting({2, 0}), sc::include_initial, 1))) == numbers{0, 0});
  CHECK(sc::diff(counting({2, 0})).shape() == any_shape{2, 0});
  CHECK(each(sc::diff(tensor<bool, shape<3>>{true, true, false})) == numbers{0, 1});
  CHECK_THROWS_AS(sc::cumulative_sum(x), sc::shape_error);

  const tensor<std::uint8_t, shape<2, 3>> bytes;
  using scan = decltype(sc::cumulative_sum<0>(bytes, sc::include_initial));
  STATIC_REQUIRE(sc::shaped<scan, shape<3, 3>> && sc::expression_of<scan, std::uint64_t>);
  STATIC_REQUIRE(sc::shaped<decltype(sc::diff(bytes)), shape<2, 2>>);
}

TEST_CASE("the standard's forms of the views") {
  const tensor<double> x = counting({2, 3});
  const tensor<int, shape<2, 3>> fixed;
  CHECK_IS_OPERATOR(expand_dims(fixed), sc::unsqueeze<0>(fixed));
  CHECK_IS_OPERATOR(take_along_axis<1>(x, fixed), sc::take_along<1>(x, fixed));
  STATIC_REQUIRE(sc::shaped<decltype(sc::permute_dims<1, 0>(fixed)), shape<3, 2>>);
  CHECK(sc::expand_dims(x, -1).shape() == any_shape{2, 3, 1});
  CHECK(each(sc::permute_dims(x, sc::axes{1, 0})) == numbers{0, 3, 1, 4, 2, 5});

  const tensor<double> big = counting({2, 3, 4, 5});
  CHECK(sc::moveaxis(big, sc::axes{0, 1}, sc::axes{-1, 1}).shape() == any_shape{4, 3, 5, 2});
  CHECK(sc::moveaxis(big, sc::axes{3, 2}, sc::axes{0, 1}).shape() == any_shape{5, 4, 2, 3});
  CHECK_THROWS_AS(sc::moveaxis(big, sc::axes{0, 1}, sc::axes{2}), sc::shape_error);

  CHECK(each(sc::eval(sc::roll(x, {1, -1}, sc::axes{0, 1}))) == numbers{4, 5, 3, 1, 2, 0});
  CHECK(each(sc::roll(x, {1}, sc::axes{0, 1})) == numbers{5, 3, 4, 2, 0, 1});
  CHECK_THROWS_AS(sc::roll(x, {1, 2}, sc::axes{0}), sc::shape_error);
}

TEST_CASE("repeat takes a count for each element") {
  using counts = tensor<int, shape<dyn>>;
  const tensor<double> x = counting({2, 3});
  CHECK(each(sc::eval(sc::repeat(x, counts{2, 0, 1}, 1))) == numbers{0, 0, 2, 3, 3, 5});
  CHECK(sc::repeat(x, counts{2}, 0).shape() == any_shape{4, 3});
  CHECK(each(sc::repeat(x, counts{0, 1, 0, 0, 2, 0})) == numbers{1, 4, 4});
  CHECK(sc::repeat(x, 2).shape() == shape<12>{});
  CHECK_THROWS_WITH(sc::repeat(x, counts{1, -1}, 0), ContainsSubstring("cannot repeat -1 times"));
  CHECK_THROWS_AS(sc::repeat(x, counts{1, 1}, 1), sc::shape_error);
}

TEST_CASE("unstack gives views, which stack and concat join again") {
  tensor<double> x = counting({2, 3, 4});
  for (const index_t axis : {0, 1, 2, -1}) {
    const tensor again = sc::stack(sc::unstack(x, axis), axis);
    CHECK(again.shape() == x.shape());
    CHECK(each(again) == each(x));
  }
  CHECK(each(sc::concat(sc::split(x, 2, -1), -1)) == each(x));

  using list = std::vector<tensor<double>>;
  const list uneven{counting({2, 1}), counting({2, 0}), counting({2, 2})};
  CHECK(each(sc::concat(uneven, 1)) == numbers{0, 0, 1, 1, 2, 3});
  CHECK_THROWS_AS(sc::concat(uneven, 0), sc::shape_error);
  CHECK_THROWS_AS(sc::concat(uneven, 2), sc::shape_error);
  CHECK_THROWS_AS(sc::stack(uneven), sc::shape_error);
  CHECK_THROWS_WITH(sc::stack(list{}), ContainsSubstring("empty list"));

  tensor<int, shape<3, 2>> points;
  const auto [across, up] = sc::unstack<-1>(points);
  STATIC_REQUIRE(sc::shaped<decltype(across), shape<3>>);
  up(2) = 7;
  CHECK(points(2, 1) == 7);
}

TEST_CASE("the standard's functions pass gradients") {
  const doubles a{0, std::log(3.0), -inf}, b{0, 0, -inf};
  const auto [da, db] = sc::vjp([](const auto& p, const auto& q) { return sc::logaddexp(p, sc::nextafter(q, q)); },
                                doubles{1, 4, 2}, a, b);
  for (const index_t i : {0, 1, 2}) {
    CHECK(da(i) == Approx(doubles{0.5, 3, 1}(i)));
    CHECK(db(i) == Approx(doubles{0.5, 1, 1}(i)));
  }
  const auto repeated_twice_then_once = [](const auto& p) {
    return sc::diff(sc::cumulative_sum(sc::repeat<0>(p, tensor<int, shape<dyn>>{2, 1}), sc::include_initial));
  };
  CHECK(each(std::get<0>(sc::vjp(repeated_twice_then_once, doubles{1, 2, 4}, doubles{5, 6}))) == numbers{3, 4});
}
