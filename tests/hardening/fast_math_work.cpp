// Built with -ffast-math.
#include "hardening/fast_math_work.hpp"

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

template <class T>
std::vector<T> fast_formula(const std::string& name, const std::vector<T>& given) {
  const auto x = over(given);
#define FORMULA(formula, ...) \
  if (name == #formula) return evaluated<T>(formula);
#include "hardening/fast_math_formulas.inc"
#undef FORMULA
  return {};
}
template std::vector<float> fast_formula(const std::string&, const std::vector<float>&);
#ifdef EVERY_FUNCTION
template std::vector<double> fast_formula(const std::string&, const std::vector<double>&);
#endif

std::vector<std::int16_t> fast_floor_divide(const std::vector<std::int16_t>& a, const std::vector<std::int16_t>& b) {
  return evaluated<std::int16_t>(sc::floor_divide(over(a), over(b)));
}

float fast_max(const std::vector<float>& x) { return sc::max(over(x)).item(); }

std::vector<float> fast_masked_softmax(const std::vector<float>& x, float fill) {
  return evaluated<float>(sc::softmax<0>(sc::where(over(x) == x[0], fill, over(x))));
}
