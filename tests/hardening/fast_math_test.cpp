// What still holds under -ffast-math. Only fast_math_work.cpp is built with it, so the checks here can be trusted.
#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "hardening/fast_math_work.hpp"
#include "support/catch.hpp"

namespace {

template <class T>
std::vector<T> spread(double low, double high) {
  std::mt19937 random(1);
  std::vector<T> x(4001);
  for (T& value : x) value = static_cast<T>(low + (high - low) * static_cast<double>(random()) * 0x1p-32);
  return x;
}

template <class T>
void check_formula(const char* name, long double (*formula)(long double), double low, double high, int epsilons) {
  CAPTURE(name, sizeof(T), low);
  const std::vector<T> x = spread<T>(low, high), y = fast_formula(name, x);
  REQUIRE(y.size() == x.size());
  long double worst = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const long double exact = formula(x[i]);
    const long double error = y[i] == exact ? 0 : std::abs((y[i] - exact) / exact);
    worst = std::isnan(error) ? HUGE_VALL : std::max(worst, error);
  }
  CHECK(worst / std::numeric_limits<T>::epsilon() <= epsilons);
}

template <class T>
void check_accuracy() {
#define FORMULA(formula, exact, ...) \
  check_formula<T>(                  \
      #formula, [](long double x) { return exact; }, __VA_ARGS__);
#include "hardening/fast_math_formulas.inc"
#undef FORMULA
}

}  // namespace

TEST_CASE("math functions keep their accuracy under -ffast-math") {
  check_accuracy<float>();
#ifdef EVERY_FUNCTION
  check_accuracy<double>();
#endif
}

TEST_CASE("integer division stays exact under -ffast-math") {
  std::vector<std::int16_t> a, b;
  for (std::int16_t divisor = 1; divisor < 200; ++divisor) {
    for (int multiple = -150; multiple < 150; ++multiple)
      a.push_back(static_cast<std::int16_t>(divisor * multiple)), b.push_back(divisor);
  }
  const auto quotients = fast_floor_divide(a, b);
  int wrong = 0;
  for (std::size_t i = 0; i < a.size(); ++i) wrong += quotients[i] != a[i] / b[i] ? 1 : 0;
  CHECK(wrong == 0);
}

TEST_CASE("reductions that start from an infinity, and softmax, work under -ffast-math") {
  const std::vector<float> x = spread<float>(-300, -200);
  const auto greatest = std::max_element(x.begin(), x.end());
  CHECK(fast_max(x) == *greatest);

  // The first element is masked out with -inf, as attention does.
  const std::vector<float> shares = fast_masked_softmax(x, -HUGE_VALF);
  double total = 0;
  for (std::size_t i = 1; i < x.size(); ++i) total += std::exp(double{x[i]} - *greatest);
  CHECK(shares[0] == 0);
  for (std::size_t i = 1; i < x.size(); ++i)
    REQUIRE_THAT(shares[i], WithinAbs(std::exp(double{x[i]} - *greatest) / total, 1e-7));
}
