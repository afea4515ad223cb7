// Built with -ffast-math.
#include "hardening/fast_math_work.hpp"

#include <cmath>
#include <limits>
#include <shapecast/core.hpp>
#include <shapecast/nn/softmax.hpp>

namespace sc = shapecast;

namespace {

template <class Vector>
auto over(Vector& values) {
  return sc::view(values.data(), sc::shape<sc::dyn>{values.size()});
}

template <class T, class E>
std::vector<T> evaluated(const E& e) {
  std::vector<T> result(static_cast<std::size_t>(e.size()));
  sc::assign(over(result), e);
  return result;
}

}  // namespace

#define FORMULA(formula, exact, low, high, epsilons)                                                       \
  fast_function<T> {                                                                                       \
#formula,                                                                                              \
        [](const std::vector<T>& given) {                                                                  \
          const auto x = over(given);                                                                      \
          return evaluated<T>(formula);                                                                    \
        },                                                                                                 \
        [](long double x) -> long double { return exact; }, low, high, epsilons                            \
  }
#define LIKE_STD(name, low, high, epsilons) FORMULA(sc::name(x), std::name(x), low, high, epsilons)

template <class T>
std::vector<fast_function<T>> fast_functions() {
  return {
      LIKE_STD(exp, -80, 80, 2),
      LIKE_STD(sin, -1000, 1000, 3),
      LIKE_STD(log, 0, 100, 16),
      LIKE_STD(floor, -50, 50, 0),
      LIKE_STD(tanh, -12, 12, 16),
#ifdef EVERY_FUNCTION
      FORMULA(sc::round(x), std::nearbyint(x), -50, 50, 0),
      FORMULA(sc::sigmoid(x), 1 / (1 + std::exp(-x)), -80, 80, 3),
      FORMULA(sc::pow(x, 1.5), std::pow(x, 1.5L), 0, 100, 16),
      FORMULA(sc::hypot(x, 2), std::hypot(x, 2.0L), -1e30, 1e30, 3),
      FORMULA(sc::atan2(x, -2), std::atan2(x, -2.0L), -10, 10, 16),
      LIKE_STD(ceil, -50, 50, 0),
      LIKE_STD(trunc, -50, 50, 0),
      LIKE_STD(sqrt, 0, 100, 3),
      LIKE_STD(cos, -1000, 1000, 3),
      LIKE_STD(tan, -1000, 1000, 5),
      LIKE_STD(expm1, -10, 10, 16),
      LIKE_STD(expm1, -1e-9, 1e-9, 16),
      LIKE_STD(log1p, -1, 3, 16),
      LIKE_STD(log1p, -1e-9, 1e-9, 16),
      LIKE_STD(log2, 0, 100, 16),
      LIKE_STD(log10, 0, 100, 16),
      LIKE_STD(asin, -1, 1, 16),
      LIKE_STD(acos, -1, 1, 16),
      LIKE_STD(atan, -10, 10, 16),
      LIKE_STD(sinh, -10, 10, 16),
      LIKE_STD(cosh, -10, 10, 16),
      LIKE_STD(asinh, -10, 10, 16),
      LIKE_STD(asinh, -1e-9, 1e-9, 16),
      LIKE_STD(acosh, 1, 10, 16),
      LIKE_STD(atanh, -1, 1, 16),
      LIKE_STD(atanh, -1e-9, 1e-9, 16),
      LIKE_STD(erf, -5, 5, 16),
      LIKE_STD(erfc, -5, 5, 16),
#endif
  };
}
template std::vector<fast_function<float>> fast_functions();
template std::vector<fast_function<double>> fast_functions();

std::vector<std::int16_t> fast_floor_divide(const std::vector<std::int16_t>& a, const std::vector<std::int16_t>& b) {
  return evaluated<std::int16_t>(sc::floor_divide(over(a), over(b)));
}

float fast_max(const std::vector<float>& x) { return sc::max(over(x)).item(); }

std::vector<float> fast_masked_softmax(const std::vector<float>& x) {
  return evaluated<float>(sc::softmax<0>(sc::where(over(x) == x[0], -std::numeric_limits<float>::infinity(), over(x))));
}
