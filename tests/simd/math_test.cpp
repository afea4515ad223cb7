// Asserts the bounds that docs/accuracy.md lists.
#include <algorithm>
#include <functional>

#include "simd/harness.hpp"

using namespace simd_test;

namespace {

#ifndef SHAPECAST_MATH_SAMPLES
#define SHAPECAST_MATH_SAMPLES 20000
#endif

/// The edge values, and then a mix in which neighbouring lanes differ wildly.
template <class T>
struct arguments {
  std::vector<T> a, b;

  static T sample(std::mt19937_64& random) {
    const double u = static_cast<double>(random() >> 11) * 0x1p-52 - 1;
    const int scale = static_cast<int>(random() % 40);
    const double sign = random() % 2 ? 1 : -1, log_max = std::log(limits<T>::max());
    switch (random() % 8) {
      case 0:
        return draw<T>(random);
      case 1:
        return static_cast<T>(u);
      case 2:
        return static_cast<T>(u * 10);
      case 3:
        return static_cast<T>(u * 30);
      case 4:
        return static_cast<T>(std::ldexp(u, scale - 18));
      case 5:
        return static_cast<T>(sign + std::ldexp(u, -scale));
      case 6:
        return static_cast<T>(sign * log_max + u * scale);  // around overflow and underflow
      default:
        return static_cast<T>(std::round(std::ldexp(u, scale / 2)) * 1.5707963267948966);
    }
  }

  arguments() {
    for (T x : edges<T>()) {
      for (T y : edges<T>()) a.push_back(x), b.push_back(y);
    }
    std::mt19937_64 random(2);
    while (a.size() < SHAPECAST_MATH_SAMPLES || a.size() % block)
      a.push_back(sample(random)), b.push_back(sample(random));
  }
};

/// Infinite unless NaN, infinities, exact zeros and signs all agree.
template <class T>
double ulp_error(T got, long double exact) {
  constexpr double wrong = limits<double>::infinity();
  const T rounded = static_cast<T>(exact);
  if (!std::isfinite(got) || !std::isfinite(rounded) || exact == 0) return same_bits(got, rounded) ? 0 : wrong;
  if (std::signbit(got) != std::signbit(exact)) return wrong;
  const int exponent = std::max(std::ilogb(exact), limits<T>::min_exponent - 1) - (limits<T>::digits - 1);
  return static_cast<double>(std::ldexp(std::fabs(got - exact), -exponent));
}

template <class T>
[[gnu::noinline]] void check_accuracy(const char* name, operation<T, T> op,
                                      long double (*reference)(long double, long double), double bound) {
  static const arguments<T> in;
  std::vector<T> out(in.a.size());
  op.run(out.data(), in.a.data(), in.b.data(), out.size());
  double worst = 0;
  std::size_t at = 0, scalar_differences = 0;
  for (std::size_t i = 0; i < out.size(); ++i) {
    const double error = ulp_error(out[i], reference(in.a[i], in.b[i]));
    if (error > worst) worst = error, at = i;
    scalar_differences += !same_bits(out[i], op.on_scalars(in.a[i], in.b[i]));
  }
  INFO(name << " with " << sizeof(T) << "-byte a = " << in.a[at] << ", b = " << in.b[at] << " gave " << out[at]);
  CHECK(worst <= bound);
  CHECK(scalar_differences == 0);  // so no lane depends on its neighbours either
}

/// glibc's powl takes -2^63 for an odd exponent of -inf.
long double reference_pow(long double a, long double b) {
  return std::isinf(a) ? std::pow(static_cast<double>(a), static_cast<double>(b)) : std::pow(a, b);
}

#define CHECK_ULP(expression, reference, float_bound, double_bound)            \
  check_accuracy(                                                              \
      #expression, SIMD_OPERATION(A, expression),                              \
      [](long double a, [[maybe_unused]] long double b) { return reference; }, \
      sizeof(T) == 4 ? float_bound : double_bound)
#define CHECK_LIKE_LIBM(name, float_bound, double_bound) \
  CHECK_ULP(simd::name(a), std::name(a), float_bound, double_bound)

template <class T, class A>
void check_math() {
  CHECK_LIKE_LIBM(exp, 1.5, 1.5);
  CHECK_LIKE_LIBM(expm1, 2, 2);
  CHECK_LIKE_LIBM(log, 1, 1);
  CHECK_LIKE_LIBM(log1p, 1, 1);
  CHECK_LIKE_LIBM(log2, 2, 2);
  CHECK_LIKE_LIBM(log10, 2, 2);
  CHECK_LIKE_LIBM(sin, 3, 3);
  CHECK_LIKE_LIBM(cos, 3, 3);
  CHECK_LIKE_LIBM(tan, 5, 5);
  CHECK_LIKE_LIBM(asin, 3, 3);
  CHECK_LIKE_LIBM(acos, 2, 2);
  CHECK_LIKE_LIBM(atan, 3, 3);
  CHECK_LIKE_LIBM(sinh, 3, 3);
  CHECK_LIKE_LIBM(cosh, 3, 3);
  CHECK_LIKE_LIBM(tanh, 6, 2);
  CHECK_LIKE_LIBM(asinh, 4, 3);
  CHECK_LIKE_LIBM(acosh, 3, 3);
  CHECK_LIKE_LIBM(atanh, 3, 3);
  CHECK_LIKE_LIBM(erf, 3, 3);
  CHECK_LIKE_LIBM(erfc, 1, 5);
  CHECK_ULP(simd::sigmoid(a), 1 / (1 + std::exp(-a)), 3, 3);
  CHECK_ULP(simd::pow(a, b), reference_pow(a, b), 1, 1);
  CHECK_ULP(simd::atan2(a, b), std::atan2(a, b), 4, 4);
  CHECK_ULP(simd::hypot(a, b), std::hypot(a, b), 1.5, 1.5);
}

}  // namespace

TEST_CASE("simd: float math is within its bounds", "[simd]") { check_math<float, wide<4, 2>>(); }

TEST_CASE("simd: double math is within its bounds", "[simd]") { check_math<double, wide<8, 2>>(); }

TEST_CASE("simd: math gives the same bits in any layout", "[simd]") {
  using T = float;
  using Four = wide<4, 4>;
  CHECK_EXACT(Four, simd::exp(a), simd::exp(a));
  CHECK_EXACT(narrow<8>, simd::exp(a), simd::exp(a));
  CHECK_EXACT(narrow<8>, simd::tanh(a), simd::tanh(a));
  CHECK_EXACT(narrow<8>, simd::pow(a, b), simd::pow(a, b));
  CHECK_EXACT(wide<8>, simd::sin(a), simd::sin(a));
}

TEST_CASE("simd: math is exact where users rely on it", "[simd]") {
  CHECK(simd::exp(0.f) == 1);
  CHECK(simd::exp(0.0) == 1);
  CHECK(ulp_error(simd::exp(88.5f), std::exp(88.5L)) <= 1.5);
  CHECK(simd::reduce(simd::exp(simd::splat<wide<4, 4>>(-limits<float>::infinity())), std::plus{}) == 0);
  CHECK(simd::pow(-2.f, 3.f) == -8);
  CHECK(simd::log2(8.f) == 3);
  CHECK(simd::sigmoid(0.f) == 0.5f);
  for (float x : {8.71f, 20.f, 1e30f, limits<float>::infinity()}) {
    CHECK(simd::tanh(x) == 1);
    CHECK(simd::tanh(-x) == -1);
  }
}
