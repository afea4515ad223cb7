#include "grad/differences.hpp"

using namespace differences;

namespace {
// A named axis never stretches, so each rule compiles to one kernel and not two.
struct item : sc::axis<> {};
}  // namespace

TEST_CASE("the rules of one operand") {
  reference::generator random(1);
  check(
      [](const auto& x, const auto& p) {
        const auto circular = sc::sin(x) + sc::cos(x) + sc::tan(x) + sc::asin(x) - sc::acos(x) + sc::atan(x);
        const auto hyperbolic = sc::sinh(x) + sc::cosh(x) + sc::tanh(x) + sc::asinh(x) + sc::acosh(p) + sc::atanh(x);
        const auto growing = sc::exp(x) + sc::expm1(x) + sc::erf(x) - sc::erfc(x) + sc::sqrt(p) + sc::rsqrt(p);
        const auto logarithms = sc::log(p) + sc::log1p(p) + sc::log2(p) + sc::log10(p);
        const auto activations = sc::sigmoid(x) + sc::silu(x) + sc::gelu(x) + sc::gelu_tanh(x) + sc::relu(x);
        const auto flat = sc::floor(p) + sc::ceil(p) + sc::trunc(p) + sc::round(p) + sc::sign(x);
        const auto plain = sc::abs(x) + sc::square(x) + sc::pow(x, 3) + sc::real(x) + sc::imag(x) + sc::conj(x);
        return sc::sum(circular + hyperbolic + growing + logarithms + activations + flat + plain);
      },
      draw(random, sc::dims<item>{37}, -0.9, 0.9), draw(random, sc::dims<item>{37}, 1.1, 3));
}

TEST_CASE("the rules of several operands") {
  for_random_shapes([](auto operand) {
    check(
        [](const auto& a, const auto& b, const auto& p) {
          const auto arithmetic = a * b - a / p + a % p + sc::floor_divide(a, p) + sc::pow(p, a);
          const auto geometry = sc::atan2(a, p) + sc::hypot(a, b) + sc::copysign(a, b);
          const auto choices = sc::maximum(a, b) - sc::minimum(a, b) + sc::where(a > b, a, -b) + sc::clip(a, b, p);
          return score(arithmetic + geometry + choices);
        },
        operand(-2, 2), operand(-2, 2), operand(0.5, 2));
  });
}

// The expected values are those of JAX.
TEST_CASE("kinks and ties") {
  const auto [kinks, powers] = sc::grad(
      [](const auto& x, const auto& p) {
        return sc::sum(sc::abs(x) + 10 * sc::relu(x) + 100 * sc::maximum(x, 0) + 1000 * sc::clip(x, 0, 1)) +
               sc::sum(sc::pow(p, 0) + sc::pow(p, 1.0) + sc::pow(0.0, p + 2) + sc::hypot(p, 0));
      },
      fixed<3>{-1, 0, 1}, fixed<1>{0});
  CHECK(values(kinks) == list{-1, 1 + 0 + 50 + 500, 1 + 10 + 100 + 500});
  CHECK(values(powers) == list{1.5});
}

namespace {

int calls = 0;

struct softplus_op : sc::floating_operation {
  static constexpr sc::cost weight = sc::cost::transcendental;
  static double apply(double x) {
    ++calls;
    return std::log1p(std::exp(x));
  }
  static auto derivative(const auto& /*x*/, const auto& y) { return 1 - sc::exp(-y); }
};
constexpr sc::elementwise<softplus_op> softplus{};

struct scaled_square_op : sc::floating_operation {
  static constexpr sc::cost weight = sc::cost::cheap;
  template <sc::floating_value V>
  static V apply(const V& a, const V& b) {
    return a * a * b;
  }
  template <std::size_t I>
  static auto derivative(const auto& a, const auto& b, const auto& /*y*/) {
    if constexpr (I == 0) {
      return 2 * a * b;
    } else {
      return a * a;
    }
  }
};
constexpr sc::elementwise<scaled_square_op> scaled_square{};

}  // namespace

TEST_CASE("a user's operations have derivatives, and dear values are computed once") {
  reference::generator random(2);
  const auto data = draw(random, sc::shape<dyn, 3>{4});
  const auto loss = [&](const auto& a, const auto& b) {
    return sc::let(softplus(a), [&](const auto& s) { return score(scaled_square(s, b) * s * softplus(data)); });
  };
  const auto a = draw(random, sc::shape<dyn, 1>{4});
  const auto b = draw(random, sc::shape<3>{});
  check(loss, a, b);

  calls = 0;
  sc::grad(loss, a, b);
  CHECK(calls == a.size() + data.size());
}
