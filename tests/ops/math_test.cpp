// That each function is wired to the right formula and types. Accuracy is bounded in tests/simd.
#include "support/reference.hpp"

using reference::check_values;

namespace {

template <class T>
using list = sc::tensor<T, sc::shape<sc::dyn>>;

/// One element at a time: the scalar form is the same code as the vector form, and far quicker to compile.
template <class F>
void check_function(const char* name, F f, double (*expected)(double)) {
  static const list<double> x{-20, -2.5, -0.75, 0, 0.5, 1.5, 20, HUGE_VAL, NAN};
  STATIC_REQUIRE(std::is_same_v<sc::value_of<decltype(f(list<float>()))>, float>);
  for (sc::index_t i = 0; i < x.size(); ++i) {
    CAPTURE(name, x(i));
    CHECK(reference::is_close<double>(f(x)(i), expected(x(i)), 1e-13));
  }
}

template <class F, class T>
using result = sc::value_of<std::invoke_result_t<F, list<T>>>;

}  // namespace

#define CHECK_FORMULA(name, ...) \
  check_function(                \
      #name, [](const auto& e) { return sc::name(e); }, [](double x) -> double { return __VA_ARGS__; })
#define CHECK_LIKE_STD(name) CHECK_FORMULA(name, std::name(x))

TEST_CASE("math functions agree with the standard library") {
  CHECK_LIKE_STD(exp), CHECK_LIKE_STD(expm1), CHECK_LIKE_STD(sqrt), CHECK_LIKE_STD(erf), CHECK_LIKE_STD(erfc);
  CHECK_LIKE_STD(log), CHECK_LIKE_STD(log1p), CHECK_LIKE_STD(log2), CHECK_LIKE_STD(log10);
  CHECK_LIKE_STD(sin), CHECK_LIKE_STD(cos), CHECK_LIKE_STD(tan);
  CHECK_LIKE_STD(asin), CHECK_LIKE_STD(acos), CHECK_LIKE_STD(atan);
  CHECK_LIKE_STD(sinh), CHECK_LIKE_STD(cosh), CHECK_LIKE_STD(tanh);
  CHECK_LIKE_STD(asinh), CHECK_LIKE_STD(acosh), CHECK_LIKE_STD(atanh);
  CHECK_LIKE_STD(abs), CHECK_LIKE_STD(floor), CHECK_LIKE_STD(ceil), CHECK_LIKE_STD(trunc);
  CHECK_FORMULA(round, std::nearbyint(x));
  CHECK_FORMULA(rsqrt, 1 / std::sqrt(x));
  CHECK_FORMULA(sign, x > 0 ? 1 : x < 0 ? -1 : x);
}

TEST_CASE("activations agree with their definitions") {
  CHECK_FORMULA(relu, x < 0 ? 0 : x);
  CHECK_FORMULA(sigmoid, 1 / (1 + std::exp(-x)));
  CHECK_FORMULA(silu, x / (1 + std::exp(-x)));
  CHECK_FORMULA(gelu, x * (1 + std::erf(x / std::sqrt(2))) / 2);
  CHECK_FORMULA(gelu_tanh, x * (1 + std::tanh(std::sqrt(2 / std::acos(-1)) * (x + 0.044715 * x * x * x))) / 2);

  const list<float> x{-1000, -1, 1, 1000};
  check_values<float>(sc::silu(x), {0, -0.26894142f, 0.73105858f, 1000}, 1e-6);
  check_values<float>(sc::gelu(x), {0, -0.15865525f, 0.84134475f, 1000}, 1e-6);
  check_values<float>(sc::gelu_tanh(x), {0, -0.15880801f, 0.84119199f, 1000}, 1e-6);
}

TEST_CASE("special values come through vector code") {
  check_values<float>(sc::exp(list<float>{88.5, -INFINITY, 89}), {2.7230878e38f, 0, INFINITY}, 1e-6);
  check_values<float>(sc::log(list<float>{0, -1}), {-INFINITY, NAN});
  check_values<float>(sc::round(list<float>{2.5, 3.5, -2.5}), {2, 4, -2});
  check_values<float>(sc::rsqrt(list<float>{4, 0, INFINITY}), {0.5, INFINITY, 0});
  const list<float> x{1, NAN, -INFINITY, -0.f};
  check_values<std::int64_t>(sc::isnan(x) + 2 * sc::isinf(x) + 4 * sc::isfinite(x) + 8 * sc::signbit(x),
                             {4, 1, 10, 12});
}

TEST_CASE("functions of two operands") {
  const list<double> a{3, -3};
  CHECK(sc::hypot(a, 4)(1) == Approx(5));
  CHECK(sc::atan2(a, -3)(0) == Approx(std::atan2(3, -3)));
  CHECK(sc::copysign(2, a)(1) == -2);
}

TEST_CASE("powers") {
  const list<float> x{-2, 4, 0};
  check_values<float>(sc::pow(x, 2), {4, 16, 0});
  check_values<float>(sc::pow(x, 3), {-8, 64, 0});
  check_values<float>(sc::pow(x, -1), {-0.5, 0.25, INFINITY}, 1e-6);
  check_values<float>(sc::pow(x, 0.5), {NAN, 2, 0}, 1e-6);
  check_values<float>(sc::pow(x, x), {0.25, 256, 1}, 1e-6);
  const list<int> n{-3, 2, 0};
  check_values<int>(sc::pow(n, 5), {-243, 32, 0});
  check_values<int>(sc::pow(n, list<int>{3, 32, 0}), {-27, 0, 1});
  CHECK_THROWS_AS(sc::pow(n, -1), std::invalid_argument);
}

TEST_CASE("math functions take narrow integers as float and wide ones as double") {
  STATIC_REQUIRE(std::is_same_v<sc::value_of<decltype(sc::exp(list<bool>()))>, float>);
  STATIC_REQUIRE(std::is_same_v<result<decltype(sc::sigmoid), std::uint16_t>, float>);
  STATIC_REQUIRE(std::is_same_v<result<decltype(sc::rsqrt), std::int64_t>, double>);
  check_values<float>(sc::sqrt(list<std::uint8_t>{4, 225}), {2, 15});
  check_values<double>(sc::sqrt(list<int>{4, -1}), {2, NAN});
}

TEST_CASE("functions that need no fraction keep integers") {
  const list<std::int8_t> a{-128, -3, 0, 5};
  check_values<std::int8_t>(sc::abs(a), {-128, 3, 0, 5});
  check_values<std::int8_t>(sc::sign(a) + sc::relu(sc::floor(sc::ceil(sc::round(a)))), {-1, -1, 0, 6});
  check_values<bool>(sc::isfinite(a) && !sc::isnan(a), {true, true, true, true});
}

TEST_CASE("astype truncates a long double with all of its digits") {
  const auto truncated = [](long double x) {
    const std::int64_t real = sc::astype<std::int64_t>(sc::full(sc::shape<1>{}, x))(0);
    CHECK(sc::astype<std::int64_t>(sc::full(sc::shape<1>{}, std::complex<long double>(x, 1)))(0) == real);
    return real;
  };
  CHECK(truncated(std::nextafter(3.0L, 0.0L)) == 2);
  CHECK(truncated(std::nextafter(-3.0L, 0.0L)) == -2);
  const long double largest = std::nextafter(0x1p63L, 0.0L);
  CHECK(truncated(largest) == static_cast<std::int64_t>(largest));
  CHECK(truncated(0x1p63L) == INT64_MIN);
}

TEST_CASE("astype truncates, wraps, and tests for zero") {
  const list<double> a{-1.9, 0, 0.5, 257};
  check_values<int>(sc::astype<int>(a), {-1, 0, 0, 257});
  check_values<std::uint8_t>(sc::astype<std::uint8_t>(sc::astype<int>(a)), {255, 0, 0, 1});
  check_values<float>(sc::astype<float>(sc::astype<bool>(a)), {1, 0, 1, 1});
  check_values<double>(sc::astype<double>(a), {-1.9, 0, 0.5, 257});
}

TEST_CASE("complex numbers") {
  using c = std::complex<float>;
  const list<c> z{{3, 4}, {0, -2}, {0, 0}};
  check_values<c>(z * sc::conj(z) - 1.0, {24, 3, -1});
  check_values<c>(-z / std::complex<double>(0, 1), {{-4, 3}, 2, 0});
  check_values<c>(list<float>{2} * c(0, 1), {{0, 2}});
  check_values<std::complex<double>>(z + list<int>{1}, {{4, 4}, {1, -2}, 1});
  check_values<float>(sc::abs(z) + sc::real(z) * sc::imag(z), {17, 2, 0});
  check_values<c>(sc::sign(z), {{0.6f, 0.8f}, {0, -1}, 0}, 1e-6);
  check_values<c>(sc::sqrt(z), {{2, 1}, {1, -1}, 0}, 1e-6);
  check_values<c>(sc::pow(z, list<int8_t>{2, 2, 0}), {{-7, 24}, -4, 1}, 1e-6);
  check_values<bool>(z != 0 && sc::isfinite(z), {true, true, false});
  CHECK(sc::exp(z)(0) == std::exp(c(3, 4)));
  CHECK(sc::square(z)(0) == c(-7, 24));
  CHECK(sc::astype<int>(z)(0) == 3);
  CHECK(sc::astype<bool>(z)(1));
  CHECK(sc::round(z * 0.5)(0) == c(2, 2));
  CHECK(reference::is_close(sc::log1p(sc::expm1(z))(1), z(1), 1e-6));
  CHECK(reference::is_close(sc::log2(z)(1), c(1, -2.26618007f), 1e-6));
}
