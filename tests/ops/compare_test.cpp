#include "support/reference.hpp"

using reference::check_values;
using std::int64_t;
using std::uint64_t;
using std::uint8_t;

namespace {

template <class T>
using list = sc::tensor<T, sc::shape<sc::dyn>>;

/// All six comparisons, as the bits of one number.
template <class A, class B>
auto relation(const A& a, const B& b) {
  return (a == b) * 1 + (a != b) * 2 + (a < b) * 4 + (a <= b) * 8 + (a > b) * 16 + (a >= b) * 32;
}
constexpr int64_t equal = 1 + 8 + 32;
constexpr int64_t less = 2 + 4 + 8;
constexpr int64_t greater = 2 + 16 + 32;
constexpr int64_t unordered = 2;

}  // namespace

TEST_CASE("floats compare as IEEE 754 says") {
  check_values<int64_t>(relation(list<float>{1, 2, 3, NAN, -0.f}, list<float>{2, 2, 2, NAN, 0}),
                        {less, equal, greater, unordered, equal});
  check_values<bool>(list<float>{0.1f} == 0.1, {true});
}

TEST_CASE("integers compare exactly, whatever their signs") {
  check_values<bool>(list<int>{-1, 2} < list<unsigned>{1}, {true, false});
  const list<int64_t> a{-1, INT64_MAX, INT64_MAX, 5};
  const list<uint64_t> b{UINT64_MAX, INT64_MAX, INT64_MAX - 1, UINT64_MAX};
  check_values<int64_t>(relation(a, b), {less, equal, greater, less});
  check_values<bool>(b > a, {true, false, false, true});
  check_values<bool>(a < UINT64_MAX, {true, true, true, true});
}

TEST_CASE("a scalar in a comparison need not fit") {
  const list<uint8_t> a{0, 44, 255};
  check_values<int64_t>(relation(a, 300), {less, less, less});
  check_values<int64_t>(relation(a, -1), {greater, greater, greater});
  check_values<int64_t>(relation(a, 44), {less, equal, greater});
  check_values<bool>(300 > a, {true, true, true});
  check_values<bool>(-1 > a, {false, false, false});
  check_values<bool>(a < 44.5, {true, true, false});
}

TEST_CASE("logic takes any non-zero value as true") {
  const list<float> a{0, -0.f, NAN, 0.5};
  const list<int> b{0, 256, 0, -1};
  check_values<bool>(a && b, {false, false, false, true});
  check_values<bool>(a || b, {false, true, true, true});
  check_values<bool>(sc::logical_xor(a, b), {false, true, true, false});
  check_values<bool>(!a && 2, {true, true, false, false});
}

TEST_CASE("where broadcasts three operands, with weak scalars") {
  const sc::tensor<int, sc::shape<sc::dyn, 1>> rows{{0}, {7}};
  const list<float> a{1, NAN};
  check_values<float>(sc::where(rows, a, 0.5), {0.5, 0.5, 1, NAN});
  check_values<double>(sc::where(a > 0, 1, 2.5f), {1, 2.5});
  check_values<uint8_t>(sc::where(true, list<uint8_t>{1}, 2), {1});
  CHECK_THROWS_AS(sc::where(a > 0, list<uint8_t>{1}, -1), std::overflow_error);
}

TEST_CASE("maximum, minimum and clip choose, with weak scalars") {
  const list<uint8_t> a{0, 100, 200};
  check_values<uint8_t>(sc::maximum(a, 100) - sc::minimum(100, a), {100, 0, 100});
  check_values<uint8_t>(sc::clip(a, 50, 150), {50, 100, 150});
  check_values<uint8_t>(sc::clip(a, 150, 50), {50, 50, 50});
  check_values<double>(sc::clip(a, 0.5f, 150), {0.5, 100, 150});
}

TEST_CASE("a NaN survives at every position, tail included") {
  const sc::index_t size = GENERATE(3, 8, 45);
  for (sc::index_t at = 0; at < size; ++at) {
    CAPTURE(size, at);
    list<float> a(sc::shape<sc::dyn>{size});
    a(at) = NAN;
    const auto expected = reference::read(a);
    CHECK(difference(sc::maximum(a, -1), expected) == "");
    CHECK(difference(sc::maximum(-1, a), expected) == "");
    CHECK(difference(sc::minimum(1, sc::minimum(a, 1)), expected) == "");
    CHECK(difference(sc::clip(a, -1, 1), expected) == "");
    CHECK(difference(sc::relu(a), expected) == "");
  }
}
