// The derivatives of element-wise operations and reducers. At ties and kinks they follow JAX.
#pragma once

#include <numbers>

#include "shapecast/grad/prod.hpp"
#include "shapecast/grad/slopes.hpp"
#include "shapecast/ops/contract.hpp"
#include "shapecast/ops/statistics.hpp"

namespace shapecast::detail {

/// What a rule gives for an operand that the result does not vary with.
struct no_gradient {};

/// `pullback<Op>::to<I>(g, y, x...)` is the cotangent of operand I, given that of the result y.
template <class Op>
struct pullback {};

template <class Op, std::size_t I, class Y, class... X>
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
  } else if constexpr (has_partials<Op, I, Y, X...>) {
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

/// Operations whose rules compare their operands to find which one won.
template <class Op>
concept chooses_an_operand =
    std::is_same_v<Op, maximum_op> || std::is_same_v<Op, minimum_op> || std::is_same_v<Op, clip_op>;

inline constexpr elementwise<share_op> share_won{};
inline constexpr elementwise<vanishing_product_op> vanishing_product{};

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
SHAPECAST_UNARY_RULE(abs_op, build<abs_cotangent_op>(g, x));
SHAPECAST_UNARY_RULE(square_op, g*(2 * x));
SHAPECAST_UNARY_RULE(sqrt_op, g * 0.5 / y);
SHAPECAST_UNARY_RULE(rsqrt_op, g*(-0.5 * y / x));
SHAPECAST_UNARY_RULE(exp_op, g* y);
SHAPECAST_UNARY_RULE(expm1_op, g* exp(x));
SHAPECAST_UNARY_RULE(log_op, g / x);
SHAPECAST_UNARY_RULE(log1p_op, g / (x + 1));
SHAPECAST_UNARY_RULE(log2_op, g / (x * std::numbers::ln2));
SHAPECAST_UNARY_RULE(log10_op, g* std::numbers::log10e / x);
SHAPECAST_UNARY_RULE(sin_op, g* cos(x));
SHAPECAST_UNARY_RULE(cos_op, -g* sin(x));
SHAPECAST_UNARY_RULE(tan_op, g*(1 + square(y)));
SHAPECAST_UNARY_RULE(asin_op, g* rsqrt((1 - x) * (1 + x)));
SHAPECAST_UNARY_RULE(acos_op, -g* rsqrt((1 - x) * (1 + x)));
SHAPECAST_UNARY_RULE(atan_op, g / (1 + square(x)));
SHAPECAST_UNARY_RULE(sinh_op, g* cosh(x));
SHAPECAST_UNARY_RULE(cosh_op, g* sinh(x));
SHAPECAST_UNARY_RULE(tanh_op, g*(4 * build<sigmoid_slope_op>(2 * x)));
SHAPECAST_UNARY_RULE(asinh_op, g / hypot(x, 1));
SHAPECAST_UNARY_RULE(acosh_op, g*(rsqrt(x - 1) * rsqrt(x + 1)));
SHAPECAST_UNARY_RULE(atanh_op, g / ((1 - x) * (1 + x)));
SHAPECAST_UNARY_RULE(erf_op, g*(two_over_root_pi<T>* exp(-square(x))));
SHAPECAST_UNARY_RULE(erfc_op, g*(-two_over_root_pi<T>* exp(-square(x))));
SHAPECAST_UNARY_RULE(relu_op, build<relu_cotangent_op>(g, x));
SHAPECAST_UNARY_RULE(sigmoid_op, g* build<sigmoid_slope_op>(x));
SHAPECAST_UNARY_RULE(silu_op, g* build<silu_slope_op>(x));
SHAPECAST_UNARY_RULE(gelu_op, g* build<gelu_slope_op>(x));
SHAPECAST_UNARY_RULE(gelu_tanh_op, g* build<gelu_tanh_slope_op>(x));

SHAPECAST_BINARY_RULE(add_op, g, g);
SHAPECAST_BINARY_RULE(subtract_op, g, -g);
SHAPECAST_BINARY_RULE(multiply_op, (g * b), (g * a));
SHAPECAST_BINARY_RULE(divide_op, g / b, -g* y / b);
SHAPECAST_BINARY_RULE(remainder_op, g, -g* floor_divide(a, b));
SHAPECAST_BINARY_RULE(floor_divide_op, no_gradient{}, no_gradient{});
SHAPECAST_BINARY_RULE(maximum_op, share_won(g, a, b), share_won(g, b, a));
SHAPECAST_BINARY_RULE(minimum_op, share_won(g, b, a), share_won(g, a, b));
SHAPECAST_BINARY_RULE(atan2_op, g* build<atan2_slope_op>(b, a), -g* build<atan2_slope_op>(a, b));
SHAPECAST_BINARY_RULE(hypot_op, g* build<hypot_slope_op>(a, b), g* build<hypot_slope_op>(b, a));
SHAPECAST_BINARY_RULE(copysign_op, where(signbit(a) == signbit(b), g, -g), no_gradient{});
SHAPECAST_BINARY_RULE(power_op<false>, g* vanishing_product(b, pow(a, b - 1)),
                      where(a == 0, 0, g* vanishing_product(y, log(a))));
#undef SHAPECAST_UNARY_RULE
#undef SHAPECAST_BINARY_RULE

/// The exponent is a scalar.
template <>
struct pullback<power_op<true>> {
  template <std::size_t I>
  static auto to(const auto& g, const auto& /*y*/, const auto& x, const auto& exponent) {
    return g * vanishing_product(exponent, pow(x, exponent.value - 1));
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
  static auto to(const auto& g, const auto& /*y*/, const auto& x, const auto& low, const auto& high) {
    const auto raised = maximum(x, low);
    if constexpr (I == 2) {
      return share_won(g, raised, high);
    } else if constexpr (I == 1) {
      return share_won(share_won(g, high, raised), low, x);
    } else {
      return share_won(share_won(g, high, raised), x, low);
    }
  }
};

template <class Reducer>
concept plain_sum = std::is_same_v<Reducer, sum_reducer> || std::is_same_v<Reducer, product_sum_reducer>;

/// Reducers whose rules never look at the operand.
template <class Reducer>
concept linear_reducer = plain_sum<Reducer> || std::is_same_v<Reducer, mean_reducer>;

/// The cotangent of a reduction's operand x. The result y and its cotangent g have kept their axes. A user's reducer
/// has `derivative(x, y)`.
template <class Reducer, class Chosen, class G, class Y, class X>
auto pull_back_reduced([[maybe_unused]] const Reducer& reducer, [[maybe_unused]] const Chosen& chosen,
                       [[maybe_unused]] const G& g, [[maybe_unused]] const Y& y, [[maybe_unused]] const X& x,
                       [[maybe_unused]] recording& state) {
  using T = value_of<X>;
  if constexpr (has_derivative<Reducer, Y, X>) {
    return g * Reducer::derivative(x, y);
  } else if constexpr (plain_sum<Reducer>) {
    return g;
  } else if constexpr (std::is_same_v<Reducer, mean_reducer>) {
    return g * reducer.template finish<T>(1.0, span_of(x.shape(), chosen));
  } else if constexpr (std::is_same_v<Reducer, prod_reducer>) {
    return pull_back_prod(chosen, g.data(), state.stored(x), state);
  } else if constexpr (is_extreme<Reducer>) {
    // Ties share equally. Nothing equals a NaN, whose whole fibre gets the other branch.
    return where(x == y, g / reduce_over<true>(sum_reducer{}, chosen, astype<T>(x == y)),
                 where(isnan(y) && g != 0, y, 0));
  } else {
    return mistake<no_derivative_for<Reducer>>{};
  }
}

}  // namespace shapecast::detail
