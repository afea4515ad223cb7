// The derivatives of element-wise operations and reducers. At ties and kinks they follow JAX.
#pragma once

#include <numbers>

#include "shapecast/ops/activation.hpp"
#include "shapecast/ops/statistics.hpp"

namespace shapecast::detail {

/// What a rule gives for an operand that the result does not vary with.
struct no_gradient {};

/// `pullback<Op>::to<I>(g, y, x...)` is the cotangent of operand I, given that of the result y.
template <class Op>
struct pullback {};

template <class Op, std::size_t I, class G, class Y, class... X>
concept has_partials = requires(const Y& y, const X&... x) {
  Op::template derivative<I>(x..., y);
};
template <class Op, class Y, class... X>
concept has_derivative = sizeof...(X) == 1 && requires(const Y& y, const X&... x) {
  Op::derivative(x..., y);
};

/// A user's operation has `derivative(x, y)`, or `derivative<I>(x..., y)` if it takes several operands.
template <class Op, std::size_t I, class G, class Y, class... X>
auto pull_back([[maybe_unused]] const G& g, [[maybe_unused]] const Y& y, [[maybe_unused]] const X&... x) {
  if constexpr (has_derivative<Op, Y, X...>) {
    return g * Op::derivative(x..., y);
  } else if constexpr (has_partials<Op, I, G, Y, X...>) {
    return g * Op::template derivative<I>(x..., y);
  } else if constexpr (requires { pullback<Op>::template to<I>(g, y, x...); }) {
    return pullback<Op>::template to<I>(g, y, x...);
  } else {
    return mistake<no_derivative_for<Op>>{};
  }
}

#define SHAPECAST_UNARY_RULE(op, ...)                                                                             \
  template <>                                                                                                     \
  struct pullback<op> {                                                                                           \
    template <std::size_t I, class Y, class T = value_of<Y>>                                                      \
    static auto to([[maybe_unused]] const auto& g, [[maybe_unused]] const Y& y, [[maybe_unused]] const auto& x) { \
      return __VA_ARGS__;                                                                                         \
    }                                                                                                             \
  }

#define SHAPECAST_BINARY_RULE(op, first, second)                                                                \
  template <>                                                                                                   \
  struct pullback<op> {                                                                                         \
    template <std::size_t I, class Y, class T = value_of<Y>>                                                    \
    static auto to([[maybe_unused]] const auto& g, [[maybe_unused]] const Y& y, [[maybe_unused]] const auto& a, \
                   [[maybe_unused]] const auto& b) {                                                            \
      if constexpr (I == 0) {                                                                                   \
        return first;                                                                                           \
      } else {                                                                                                  \
        return second;                                                                                          \
      }                                                                                                         \
    }                                                                                                           \
  }

template <class T>
inline constexpr T two_over_root_pi = 2 * std::numbers::inv_sqrtpi_v<T>;

/// The share of a maximum's cotangent that goes to `x`: all of it if `x` won alone, and half in a tie.
auto share(const auto& g, const auto& y, const auto& x, const auto& other) {
  return where(x == y, where(other == y, g * 0.5, g), 0);
}

SHAPECAST_UNARY_RULE(retype_op, g);
SHAPECAST_UNARY_RULE(stretch_op, g);
SHAPECAST_UNARY_RULE(exact_op, g);
SHAPECAST_UNARY_RULE(cast_op<float>, astype<value_of<decltype(x)>>(g));
SHAPECAST_UNARY_RULE(cast_op<double>, astype<value_of<decltype(x)>>(g));
SHAPECAST_UNARY_RULE(real_op, g);
SHAPECAST_UNARY_RULE(conj_op, g);
SHAPECAST_UNARY_RULE(imag_op, no_gradient{});
SHAPECAST_UNARY_RULE(floor_op, no_gradient{});
SHAPECAST_UNARY_RULE(ceil_op, no_gradient{});
SHAPECAST_UNARY_RULE(trunc_op, no_gradient{});
SHAPECAST_UNARY_RULE(round_op, no_gradient{});
SHAPECAST_UNARY_RULE(sign_op, no_gradient{});
SHAPECAST_UNARY_RULE(negate_op, -g);
SHAPECAST_UNARY_RULE(abs_op, where(x >= 0, g, -g));
SHAPECAST_UNARY_RULE(square_op, g*(2 * x));
SHAPECAST_UNARY_RULE(sqrt_op, g * 0.5 / y);
SHAPECAST_UNARY_RULE(rsqrt_op, g*(-0.5 * y / x));
SHAPECAST_UNARY_RULE(exp_op, g* y);
SHAPECAST_UNARY_RULE(expm1_op, g*(y + 1));
SHAPECAST_UNARY_RULE(log_op, g / x);
SHAPECAST_UNARY_RULE(log1p_op, g / (x + 1));
SHAPECAST_UNARY_RULE(log2_op, g / (x * std::numbers::ln2));
SHAPECAST_UNARY_RULE(log10_op, g / (x * std::numbers::ln10));
SHAPECAST_UNARY_RULE(sin_op, g* cos(x));
SHAPECAST_UNARY_RULE(cos_op, -g* sin(x));
SHAPECAST_UNARY_RULE(tan_op, g*(1 + square(y)));
SHAPECAST_UNARY_RULE(asin_op, g* rsqrt((1 - x) * (1 + x)));
SHAPECAST_UNARY_RULE(acos_op, -g* rsqrt((1 - x) * (1 + x)));
SHAPECAST_UNARY_RULE(atan_op, g / (1 + square(x)));
SHAPECAST_UNARY_RULE(sinh_op, g* cosh(x));
SHAPECAST_UNARY_RULE(cosh_op, g* sinh(x));
SHAPECAST_UNARY_RULE(tanh_op, g*((1 - y) * (1 + y)));
SHAPECAST_UNARY_RULE(asinh_op, g* rsqrt(square(x) + 1));
SHAPECAST_UNARY_RULE(acosh_op, g* rsqrt((x - 1) * (x + 1)));
SHAPECAST_UNARY_RULE(atanh_op, g / ((1 - x) * (1 + x)));
SHAPECAST_UNARY_RULE(erf_op, g*(two_over_root_pi<T>* exp(-square(x))));
SHAPECAST_UNARY_RULE(erfc_op, g*(-two_over_root_pi<T>* exp(-square(x))));
SHAPECAST_UNARY_RULE(relu_op, where(x > 0, g, 0));
SHAPECAST_UNARY_RULE(sigmoid_op, g*(y*(1 - y)));
SHAPECAST_UNARY_RULE(silu_op, g*(y + sigmoid(x) * (1 - y)));
SHAPECAST_UNARY_RULE(gelu_op, g*(0.5 * erfc(x * (-std::numbers::sqrt2 / 2)) +
                                 x * exp(-0.5 * square(x)) * (std::numbers::inv_sqrtpi / std::numbers::sqrt2)));
// With y = x s and s = sigmoid(u), the slope is s + (x - y) s u'.
SHAPECAST_UNARY_RULE(gelu_tanh_op,
                     g* sigmoid(gelu_tanh_op::twice_root* x*(1 + gelu_tanh_op::cubic * square(x))) *
                         (1 + (x - y) * gelu_tanh_op::twice_root * (1 + 3 * gelu_tanh_op::cubic * square(x))));

SHAPECAST_BINARY_RULE(add_op, g, g);
SHAPECAST_BINARY_RULE(subtract_op, g, -g);
SHAPECAST_BINARY_RULE(multiply_op, (g * b), (g * a));
SHAPECAST_BINARY_RULE(divide_op, g / b, -g* y / b);
SHAPECAST_BINARY_RULE(remainder_op, g, -g* floor_divide(a, b));
SHAPECAST_BINARY_RULE(floor_divide_op, no_gradient{}, no_gradient{});
SHAPECAST_BINARY_RULE(maximum_op, share(g, y, a, b), share(g, y, b, a));
SHAPECAST_BINARY_RULE(minimum_op, share(g, y, a, b), share(g, y, b, a));
SHAPECAST_BINARY_RULE(atan2_op, (g * b) / (square(a) + square(b)), -g* a / (square(a) + square(b)));
SHAPECAST_BINARY_RULE(hypot_op, where(y == 0, g * 0.5, (g * a) / y), where(y == 0, g * 0.5, (g * b) / y));
SHAPECAST_BINARY_RULE(copysign_op, where(signbit(a) == signbit(b), g, -g), no_gradient{});
SHAPECAST_BINARY_RULE(power_op<false>, where(b == 0, 0, (g * b) * pow(a, b - 1)), where(a == 0, 0, (g * y) * log(a)));
#undef SHAPECAST_UNARY_RULE
#undef SHAPECAST_BINARY_RULE

/// The exponent is a scalar.
template <>
struct pullback<power_op<true>> {
  template <std::size_t I>
  static auto to(const auto& g, const auto& /*y*/, const auto& x, const auto& exponent) {
    return g * exponent * pow(x, exponent.value == 0 ? 0 : exponent.value - 1);
  }
};

template <>
struct pullback<where_op> {
  template <std::size_t I>
  static auto to(const auto& g, const auto& /*y*/, const auto& condition, const auto& /*a*/, const auto& /*b*/) {
    if constexpr (I == 1) {
      return where(condition, g, 0);
    } else {
      return where(condition, 0, g);
    }
  }
};

template <>
struct pullback<clip_op> {
  template <std::size_t I>
  static auto to(const auto& g, const auto& y, const auto& x, const auto& low, const auto& high) {
    const auto raised = maximum(x, low);
    if constexpr (I == 2) {
      return share(g, y, high, raised);
    } else if constexpr (I == 1) {
      return share(share(g, y, raised, high), raised, low, x);
    } else {
      return share(share(g, y, raised, high), raised, x, low);
    }
  }
};

/// The cotangent of a reduction's operand x. The result y and its cotangent g have kept their axes. A user's reducer
/// has `derivative(x, y)`.
template <class Reducer, class Chosen, class G, class Y, class X>
auto pull_back_reduced([[maybe_unused]] const Reducer& reducer, [[maybe_unused]] const Chosen& chosen,
                       [[maybe_unused]] const G& g, [[maybe_unused]] const Y& y, [[maybe_unused]] const X& x) {
  using T = value_of<X>;
  if constexpr (has_derivative<Reducer, Y, X>) {
    return g * Reducer::derivative(x, y);
  } else if constexpr (std::is_same_v<Reducer, sum_reducer>) {
    return g;
  } else if constexpr (std::is_same_v<Reducer, mean_reducer>) {
    return g * reducer.template finish<T>(1.0, span_of(x.shape(), chosen));
  } else if constexpr (std::is_same_v<Reducer, prod_reducer>) {
    // The product of the others, with no division by zero.
    const auto nonzero = where(x == 0, 1, x);
    const auto zeros = astype<T>(x == 0);
    return where(reduce_over<true>(sum_reducer{}, chosen, zeros) == zeros,
                 g * reduce_over<true>(reducer, chosen, nonzero) / nonzero, 0);
  } else if constexpr (is_extreme<Reducer>) {
    return where(x == y, g / reduce_over<true>(sum_reducer{}, chosen, astype<T>(x == y)), 0);  // ties share equally
  } else {
    return mistake<no_derivative_for<Reducer>>{};
  }
}

}  // namespace shapecast::detail
