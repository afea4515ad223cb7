#include <climits>

#include "support/reference.hpp"

using reference::check_values;
using sc::dyn;
using sc::shape;
using std::int64_t;
using std::int8_t;
using std::uint8_t;

namespace {

template <class T>
using list = sc::tensor<T, shape<dyn>>;
template <sc::index_t... N>
using floats = sc::tensor<float, shape<N...>>;

#define DETECT(name, ...)                           \
  template <class A, class B = A>                   \
  concept name = requires(const A& a, const B& b) { \
    __VA_ARGS__;                                    \
  }
DETECT(can_add, a + b);
DETECT(can_subtract, a - b);
DETECT(can_and, a& b);
DETECT(can_shift, a << b);
DETECT(can_take_remainder, a % b);
DETECT(can_negate, -a);
DETECT(can_invert, ~a);
DETECT(can_order, a < b);
DETECT(can_maximise, sc::maximum(a, b));
DETECT(can_choose, sc::where(a > 0, a, b));
DETECT(can_add_exactly, sc::exact(a) + b);
#undef DETECT

}  // namespace

TEST_CASE("arithmetic on floats") {
  const list<float> a{7, -7, 1, 0};
  const list<float> b{2, 2, 0, 0};
  check_values<float>(-a + b * +a - sc::square(b), {3, -11, -1, 0});
  check_values<float>(a / b, {3.5, -3.5, INFINITY, NAN});
  check_values<float>(a % b, {1, 1, NAN, NAN});
  check_values<float>(sc::floor_divide(a, b), {3, -4, INFINITY, NAN});
  check_values<float>(1 - a, {-6, 8, 0, 1});
}

TEST_CASE("a division by a scalar stays a true division") {
  const list<float> a{5, 9, 13, 41};
  check_values<float>(a / 41, {5.f / 41, 9.f / 41, 13.f / 41, 1});
}

TEST_CASE("integers follow NumPy, not C") {
  const list<int> a{-7, 8, 7, INT_MIN, INT_MAX};
  const list<int> b{5, -5, 0, -1, 1};
  check_values<int>(a % b, {3, -2, 0, 0, 0});
  check_values<int>(sc::floor_divide(a, b), {-2, -2, 0, INT_MIN, INT_MAX});
  check_values<int>(a + b, {-2, 3, 7, INT_MAX, INT_MIN});
  check_values<int>(-a, {7, -8, -7, INT_MIN, -INT_MAX});
  check_values<double>(a / b, {-1.4, -1.6, HUGE_VAL, 2147483648.0, INT_MAX});
  check_values<int>((a & 6) | (~b ^ 1), {-5, 5, -2, 1, -1});

  const list<int> counts{3, 31, 32, 40, -1};
  check_values<int>(1 << counts, {8, INT_MIN, 0, 0, 0});
  check_values<int>(-16 >> counts, {-2, -1, -1, -1, -1});
}

TEST_CASE("unrolled code and single elements follow the same rules") {
  const sc::tensor<int, shape<3>> a{7, INT_MIN, INT_MAX};
  const sc::tensor<int, shape<3>> b{0, -1, 40};
  check_values<int>(sc::floor_divide(a, b) + a % b + (a << b), {7, INT_MIN, INT_MAX / 40 + 7});
  CHECK((a + 1)(2) == INT_MIN);
  CHECK((sc::astype<std::uint16_t>(b) * 65535)(1) == 1);
}

TEST_CASE("narrow integers wrap, and promote only with other tensors") {
  const list<uint8_t> a{200, 1};
  check_values<uint8_t>(a + a, {144, 2});
  check_values<uint8_t>(a - 2L, {198, 255});
  check_values<std::int16_t>(a * list<int8_t>{-1}, {-200, -1});
  check_values<double>(a / 400, {0.5, 0.0025});
  CHECK_THROWS_AS(a + 300, std::overflow_error);
  CHECK_THROWS_AS(-1 * a, std::overflow_error);
  CHECK_THROWS_AS(sc::maximum(a, 256), std::overflow_error);
}

TEST_CASE("C++ scalars are weak") {
  check_values<float>(list<float>{1, 2} * 2.0, {2, 4});
  check_values<double>(list<int>{1, 2} * 0.5f, {0.5, 1});
  check_values<double>(list<int>{1, 2} * list<float>{0.5}, {0.5, 1});
  check_values<int64_t>(list<bool>{true, false} + 1, {2, 1});
}

TEST_CASE("bool adds as or, multiplies as and, and otherwise counts as int8") {
  const list<bool> a{false, false, true, true};
  const list<bool> b{false, true, false, true};
  check_values<bool>(a + b, {false, true, true, true});
  check_values<bool>(a * ~b, {false, false, true, false});
  check_values<int8_t>(a << b, {0, 0, 1, 2});
}

TEST_CASE("small static arithmetic is constexpr") {
  static constexpr floats<2, 3> a{{1, 2, 3}, {4, 5, 6}};
  constexpr sc::tensor b = sc::where(a > 2, a * floats<3>{1, 10, 100} + 1, -a / 2);
  STATIC_REQUIRE((b(0, 0) == -0.5f && b(0, 2) == 301 && b.at(-1, 1) == 51));
  constexpr auto updated = [] {
    sc::tensor<int, shape<16, 16>> t;
    t = -7;
    t(1, 1) = INT_MAX;
    t += 1;
    return sc::eval(sc::maximum(t % 5, sc::astype<int>(t < -6)));
  }();
  STATIC_REQUIRE((updated(15, 15) == 4 && updated(1, 1) == 2));
  STATIC_REQUIRE(sc::clip(sc::abs(a - 9), 4, 7)(0, 0) == 7);
}

TEST_CASE("shapes are checked when the expression is built") {
  const floats<4, 3> a;
  const floats<dyn> b(shape<dyn>{4});
  CHECK_THROWS_WITH(a + b, StartsWith("cannot broadcast (4, 3) with (4,)"));
  CHECK_THROWS_AS(sc::clip(b, 0, a), sc::shape_error);
  CHECK((b + floats<3, 1>()).shape() == shape<3, 4>{});
  STATIC_REQUIRE(std::is_same_v<sc::shape_of<decltype(a + b)>, shape<4, 3>>);
  STATIC_REQUIRE(can_add<floats<4, 3>, floats<3>>);
  STATIC_REQUIRE((!can_add<floats<4, 3>, floats<4>> && !can_order<floats<4, 3>, floats<4>>));
  STATIC_REQUIRE((!can_maximise<floats<4, 3>, floats<4>> && !can_choose<floats<4, 3>, floats<4>>));
}

TEST_CASE("an exact operand refuses to broadcast") {
  const sc::tensor<float> predictions = floats<4>{0, 1, 0, 1};
  CHECK_THROWS_AS((sc::exact(predictions) == floats<4, 1>()), sc::shape_error);
  CHECK_THROWS_AS(floats<1>() - sc::exact(predictions), sc::shape_error);
  CHECK((sc::exact(predictions) * 2 + predictions)(1) == 3);
  STATIC_REQUIRE((can_add_exactly<floats<4>, floats<4>> && !can_add_exactly<floats<4>, floats<4, 1>>));
}

TEST_CASE("operations that NumPy refuses do not compile") {
  using complexes = list<std::complex<float>>;
  STATIC_REQUIRE((can_subtract<list<int>> && !can_subtract<list<bool>>));
  STATIC_REQUIRE((can_negate<list<int>> && !can_negate<list<bool>>));
  STATIC_REQUIRE((can_invert<list<int>> && !can_invert<list<float>>));
  STATIC_REQUIRE((can_and<list<int>> && !can_and<list<float>> && !can_and<list<int>, double>));
  STATIC_REQUIRE((can_shift<list<int>> && !can_shift<list<float>, int>));
  STATIC_REQUIRE(!can_and<list<int64_t>, list<std::uint64_t>>);
  STATIC_REQUIRE((!can_take_remainder<complexes> && !can_order<complexes>));
  STATIC_REQUIRE((!can_add<list<int>, std::string> && !can_add<list<int>, const int*>));
  STATIC_REQUIRE((!can_add<shape<2>> && !can_negate<shape<2>> && !can_maximise<list<int>, std::string>));
}
