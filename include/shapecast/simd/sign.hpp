// Signs, magnitudes and special values.
#pragma once

#include <limits>

#include "shapecast/core/infinity.hpp"
#include "shapecast/simd/arithmetic.hpp"
#include "shapecast/simd/compare.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {
namespace simd {

template <floating_value V>
SHAPECAST_INLINE constexpr V unbounded() {
  return constant<V>(infinite<scalar_of<V>>());
}

template <floating_value V>
SHAPECAST_INLINE constexpr V not_a_number() {
  return constant<V>(std::numeric_limits<scalar_of<V>>::quiet_NaN());
}

/// The representation of floats, as signed integers.
template <floating_value V>
SHAPECAST_INLINE constexpr auto bits_of(const V& a) {
  return reinterpret<signed_t<sizeof(scalar_of<V>)>>(a);
}

template <floating_value V>
SHAPECAST_INLINE constexpr auto sign_bit_of(const V& a) {
  return bit_and(bits_of(a), bits_of(constant<V>(-0.0f)));
}

/// The lowest signed integer stays as it is.
template <packable_value V>
SHAPECAST_INLINE constexpr V abs(const V& a) {
  if constexpr (floating_value<V>) {
    return reinterpret<scalar_of<V>>(bit_and(bits_of(a), bit_not(bits_of(constant<V>(-0.0f)))));
  } else if constexpr (std::is_signed_v<scalar_of<V>>) {
    return max_or_second(a, neg(a));
  } else {
    return a;
  }
}

template <floating_value V>
SHAPECAST_INLINE constexpr V copysign(const V& magnitude, const V& sign) {
  return reinterpret<scalar_of<V>>(bit_or(bits_of(abs(magnitude)), sign_bit_of(sign)));
}

template <packable_value V>
SHAPECAST_INLINE constexpr mask_of<V> signbit(const V& a) {
  if constexpr (floating_value<V>) {
    return signbit(bits_of(a));
  } else {
    return lt(a, V{});
  }
}

/// -1, 0, 1 or NaN. Both zeros give +0.
template <packable_value V>
SHAPECAST_INLINE constexpr V sign(const V& a) {
  const V one = constant<V>(1);
  if constexpr (floating_value<V>) {
    return select(eq(a, a), keep(ne(a, V{}), copysign(one, a)), a);
  } else if constexpr (std::is_signed_v<scalar_of<V>>) {
    return max_or_second(min_or_second(a, one), neg(one));
  } else {
    return min_or_second(a, one);
  }
}

template <packable_value V>
SHAPECAST_INLINE constexpr mask_of<V> isnan(const V& a) {
  return ne(a, a);
}

template <packable_value V>
SHAPECAST_INLINE constexpr mask_of<V> isinf([[maybe_unused]] const V& a) {
  if constexpr (floating_value<V>) {
    return eq(abs(a), unbounded<V>());
  } else {
    return {};
  }
}

template <packable_value V>
SHAPECAST_INLINE constexpr mask_of<V> isfinite([[maybe_unused]] const V& a) {
  if constexpr (floating_value<V>) {
    return lt(abs(a), unbounded<V>());
  } else {
    return constant<mask_of<V>>(true);
  }
}

}  // namespace simd
}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
