// The activation functions of neural networks.
#pragma once

#include "shapecast/ops/math.hpp"

namespace shapecast {
namespace detail {

/// max(x, 0), which keeps NaN.
struct relu_op : cheap_operation {
  template <numeric_value V>
  SHAPECAST_INLINE static constexpr V apply(const V& x) {
    return simd::relu(x);
  }
};

/// 1 / (1 + e^-x).
struct sigmoid_op : floating_function<cost::transcendental> {
  template <floating_value V>
  SHAPECAST_INLINE static V apply(const V& x) {
    return simd::sigmoid(x);
  }
};

/// x sigmoid(x).
struct silu_op : floating_function<cost::transcendental> {
  template <floating_value V>
  SHAPECAST_INLINE static V apply(const V& x) {
    return x * simd::sigmoid(x);
  }
};

/// x (1 + erf(x / √2)) / 2, through erfc, which does not cancel for negative x.
struct gelu_op : floating_function<cost::transcendental> {
  template <floating_value V, class T = simd::scalar_of<V>>
  SHAPECAST_INLINE static V apply(const V& x) {
    return T(0.5) * x * simd::erfc(x * T(-0.70710678118654752));
  }
};

/// x (1 + tanh(u)) / 2 for u = √(2/π) (x + 0.044715 x³). That is x / (1 + e^-2u), which does not cancel.
struct gelu_tanh_op : floating_function<cost::transcendental> {
  static constexpr double twice_root = 2 * 0.79788456080286536;
  static constexpr double cubic = 0.044715;

  template <floating_value V, class T = simd::scalar_of<V>>
  SHAPECAST_INLINE static V apply(const V& x) {
    return x / (T(1) + simd::exp(x * simd::polynomial(x * x, T(-twice_root * cubic), T(-twice_root))));
  }
};

}  // namespace detail

inline constexpr elementwise<detail::relu_op> relu{};
inline constexpr elementwise<detail::sigmoid_op> sigmoid{};
inline constexpr elementwise<detail::silu_op> silu{};
inline constexpr elementwise<detail::gelu_op> gelu{};
inline constexpr elementwise<detail::gelu_tanh_op> gelu_tanh{};

}  // namespace shapecast
