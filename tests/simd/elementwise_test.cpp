#include <climits>

#include "simd/harness.hpp"

using namespace simd_test;

namespace {

__extension__ using exact = __int128;

exact floor_quotient(exact a, exact b) { return b == 0 ? 0 : (a - (a % b + b) % b) / b; }
exact floor_remainder(exact a, exact b) { return b == 0 ? 0 : (a % b + b) % b; }

std::uint64_t wrapping_power(exact base, exact exponent) {
  if (exponent < 0) return base == 1 || base == -1 ? wrapping_power(base, -exponent % 2) : 0;
  if (exponent == 0) return 1;
  const std::uint64_t root = wrapping_power(base, exponent / 2);
  return root * root * static_cast<std::uint64_t>(exponent % 2 ? base : 1);
}

template <class T, class A>
void check_order() {
  CHECK_EXACT(A, simd::eq(a, b), a == b);
  CHECK_EXACT(A, simd::ne(a, b), a != b);
  CHECK_EXACT(A, simd::gt(a, b), a > b);
  CHECK_EXACT(A, simd::ge(a, b), a >= b);
  CHECK_EXACT(A, simd::select(simd::le(a, b), b, a), a <= b ? b : a);
  CHECK_EXACT(A, simd::max(a, b), a != a || a > b ? a : b);
  CHECK_EXACT(A, simd::min(a, b), a != a || a < b ? a : b);
}

template <class T, class A>
void check_integers() {
  constexpr exact bits = 8 * sizeof(T);
  check_order<T, A>();
  CHECK_EXACT(A, simd::add(a, b), exact{a} + b);
  CHECK_EXACT(A, simd::sub(simd::neg(a), b), -exact{a} - b);
  CHECK_EXACT(A, simd::mul(a, b), static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
  CHECK_EXACT(A, simd::floor_div(a, b), floor_quotient(a, b));
  CHECK_EXACT(A, simd::mod(a, b), floor_remainder(a, b));
  CHECK_EXACT(A, simd::pow(a, b), wrapping_power(a, b));
  CHECK_EXACT(A, simd::shl(a, b), exact{b} < 0 || b >= bits ? 0 : exact{a} << b);
  CHECK_EXACT(A, simd::shr(a, b), exact{a} >> (exact{b} < 0 || b >= bits ? bits : b));
  CHECK_EXACT(A, simd::abs(a), exact{a} < 0 ? -exact{a} : a);
  CHECK_EXACT(A, simd::sign(a), (a > 0) - (exact{a} < 0));
}

template <class T>
T float_remainder(T a, T b) {
  const T rest = std::fmod(a, b);
  return rest == 0 ? std::copysign(T{}, b) : std::signbit(rest) == std::signbit(b) ? rest : rest + b;
}

template <class T, class A>
void check_floats() {
  check_order<T, A>();
  CHECK_EXACT(A, (2 - a) / (-b + 1), (2 - a) / (-b + 1));
  CHECK_EXACT(A, simd::mul(a, b), a * b);
  CHECK_EXACT(A, simd::fma(a, b, a), simd::has_fma ? std::fma(a, b, a) : a * b + a);
  CHECK_EXACT(A, simd::fnma(a, b, a), simd::has_fma ? std::fma(-a, b, a) : a - a * b);
  CHECK_EXACT(A, simd::mod(a, b), float_remainder(a, b));
  CHECK_EXACT(A, simd::sqrt(a), std::sqrt(a));
  CHECK_EXACT(A, simd::floor(a), std::floor(a));
  CHECK_EXACT(A, simd::ceil(a), std::ceil(a));
  CHECK_EXACT(A, simd::trunc(a), std::trunc(a));
  CHECK_EXACT(A, simd::round(a), std::nearbyint(a));
  CHECK_EXACT(A, simd::max_or_second(a, b), a > b ? a : b);
  CHECK_EXACT(A, simd::min_or_second(a, b), a < b ? a : b);
  CHECK_EXACT(A, simd::relu(a), a < 0 ? 0 : a);
  CHECK_EXACT(A, simd::abs(a), std::fabs(a));
  CHECK_EXACT(A, simd::sign(a), a > 0 ? 1 : a < 0 ? -1 : a == 0 ? 0 : a);
  CHECK_EXACT(A, simd::copysign(a, b), std::copysign(a, b));
  CHECK_EXACT(A, simd::signbit(a), std::signbit(a));
  CHECK_EXACT(A, simd::isnan(a), std::isnan(a));
  CHECK_EXACT(A, simd::isinf(a), std::isinf(a));
  CHECK_EXACT(A, simd::isfinite(a), std::isfinite(a));
}

template <class To, class T>
To converted(T a, T) {
  if constexpr (std::is_floating_point_v<T> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
    using Int = std::conditional_t<sizeof(To) == 8, std::int64_t, std::int32_t>;
    const long double whole = std::trunc(a);
    if (whole >= limits<To>::min() && whole <= limits<To>::max()) return static_cast<To>(whole);
    return static_cast<To>(whole >= limits<Int>::min() && whole <= limits<Int>::max() ? static_cast<Int>(whole)
                                                                                      : limits<Int>::min());
  } else {
    return static_cast<To>(a);
  }
}

template <class To, class T, class A = wide<static_cast<int>(std::max(sizeof(To), sizeof(T)))>>
void check_conversion() {
  check_exact("convert", SIMD_OPERATION(A, simd::convert<To>(a)), converted<To, T>);
}

template <class T, class... To>
void check_conversions_from() {
  (check_conversion<To, T>(), ...);
}

template <class... T>
void check_conversions() {
  (check_conversions_from<T, T...>(), ...);
}

}  // namespace

TEST_CASE("simd: integers follow NumPy's rules", "[simd]") {
  check_integers<std::int8_t, wide<1>>();
  check_integers<std::uint8_t, wide<4, 2>>();
  check_integers<std::int16_t, narrow<8>>();
  check_integers<char16_t, wide<2>>();
  check_integers<std::int32_t, wide<4>>();
  check_integers<std::uint32_t, wide<8>>();
  check_integers<long long, wide<8>>();
  check_integers<std::uint64_t, narrow<8>>();

  using T = int;
  CHECK_EXACT(wide<4>, simd::bit_xor(simd::bit_and(a, b), simd::bit_or(simd::bit_not(a), b)), (a & b) ^ (~a | b));
  CHECK_EXACT(wide<4>, simd::round(simd::floor(simd::relu(a))), a < 0 ? 0 : a);
  CHECK_EXACT(wide<4>, simd::bit_and(simd::isfinite(a), simd::bit_not(simd::bit_or(simd::isinf(a), simd::isnan(a)))),
              true);
}

TEST_CASE("simd: scalar arithmetic is constexpr", "[simd]") {
  STATIC_REQUIRE(simd::mod(-7, 5) == 3);
  STATIC_REQUIRE(simd::mod(7, 0) == 0);
  STATIC_REQUIRE(simd::floor_div(INT_MIN, -1) == INT_MIN);
  STATIC_REQUIRE(simd::add(INT_MAX, 1) == INT_MIN);
  STATIC_REQUIRE(simd::shl(1, 40) == 0);
  STATIC_REQUIRE(simd::pow(-2, 3) == -8);
  STATIC_REQUIRE(simd::fma(2.f, 3.f, simd::abs(-1.f)) == 7);
  STATIC_REQUIRE(simd::max(1.0, 2.0) == 2);
  STATIC_REQUIRE(simd::convert<std::uint8_t>(300.5) == 44);
}

TEST_CASE("simd: bools add as or and multiply as and", "[simd]") {
  using T = bool;
  check_order<T, wide<4, 2>>();
  CHECK_EXACT(wide<1>, simd::add(a, b), a || b);
  CHECK_EXACT(wide<2>, simd::mul(a, b), a && b);
  CHECK_EXACT(wide<8>, simd::bit_xor(a, simd::bit_not(b)), a == b);
  CHECK_EXACT(narrow<8>, simd::abs(simd::sign(a)), a);
}

TEST_CASE("simd: exactly rounded float operations match the C library", "[simd]") {
  check_floats<float, wide<4, 3>>();
  check_floats<float, narrow<8>>();
  check_floats<double, wide<8>>();
}

TEST_CASE("simd: float floor_div matches NumPy", "[simd]") {
  constexpr double inf = limits<double>::infinity(), nan = limits<double>::quiet_NaN();
  const double cases[][3] = {{7, 2, 3},     {-7, 2, -4},   {7, -2, -4},   {1, 0.1, 9}, {-0.0, 3, -0.0},
                             {0, -3, -0.0}, {1, 0, inf},   {-1, 0, -inf}, {0, 0, nan}, {inf, 2, nan},
                             {1, inf, 0},   {-1, inf, -1}, {nan, 1, nan}};
  for (const auto& c : cases) {
    CAPTURE(c[0], c[1]);
    CHECK(same_bits(simd::floor_div(c[0], c[1]), c[2]));
    CHECK(same_bits(simd::lane(simd::floor_div(simd::splat<wide<8>>(c[0]), simd::splat<wide<8>>(c[1])), 1), c[2]));
  }
}

TEST_CASE("simd: every type converts to every other", "[simd]") {
  check_conversions<bool, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t,
                    std::int64_t, std::uint64_t, float, double>();
}

TEST_CASE("simd: conversions work in partly filled registers", "[simd]") {
  check_conversion<float, std::uint8_t, narrow<8>>();
  check_conversion<float, std::uint32_t, narrow<8>>();
  check_conversion<float, long long, narrow<8>>();
  check_conversion<float, double, narrow<8, 2>>();
  check_conversion<double, float, narrow<8>>();
  check_conversion<double, char, narrow<8>>();
  check_conversion<std::int16_t, double, narrow<8>>();
  check_conversion<wchar_t, float, wide<8>>();
  check_conversion<bool, std::int16_t, wide<8>>();
  check_conversion<std::int16_t, std::int8_t, wide<8>>();
}
