// Rounding to whole numbers, which leaves integers as they are.
#pragma once

#include "shapecast/simd/pack.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {
namespace simd {

template <native::rounding Mode, class T, class A, int... K>
SHAPECAST_INLINE pack<T, A> round_by(const indexed<T, A, K...>& a) {
  if constexpr (packable_float<T>) {
    return {{native::round<Mode>(a.reg[K])...}};
  } else {
    return a;
  }
}

template <native::rounding Mode, packable T>
SHAPECAST_INLINE constexpr T round_by(T a) {
  if constexpr (packable_float<T>) {
    return round_by<Mode>(as_pack(a)).reg[0][0];
  } else {
    return a;
  }
}

template <packable_value V>
SHAPECAST_INLINE constexpr V floor(const V& a) {
  return round_by<native::rounding::down>(a);
}

template <packable_value V>
SHAPECAST_INLINE constexpr V ceil(const V& a) {
  return round_by<native::rounding::up>(a);
}

template <packable_value V>
SHAPECAST_INLINE constexpr V trunc(const V& a) {
  return round_by<native::rounding::toward_zero>(a);
}

/// Halves go to the even neighbour.
template <packable_value V>
SHAPECAST_INLINE constexpr V round(const V& a) {
  return round_by<native::rounding::nearest>(a);
}

}  // namespace simd
}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
