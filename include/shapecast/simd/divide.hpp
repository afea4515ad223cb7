// Division that rounds down, and its remainder, which has the sign of the divisor.
#pragma once

#include <cmath>

#include "shapecast/simd/convert.hpp"
#include "shapecast/simd/load.hpp"
#include "shapecast/simd/round.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {
namespace simd {

/// A zero divisor gives 0, and the lowest value over -1 wraps.
template <packable_integer T>
SHAPECAST_INLINE constexpr T floor_div(T a, T b) {
  if (b == 0) return 0;
  if constexpr (std::is_signed_v<T>) {
    if (b == -1) return neg(a);
    return static_cast<T>(a / b - (a % b != 0 && (a < 0) != (b < 0)));
  } else {
    return static_cast<T>(a / b);
  }
}

template <packable_float T>
T floor_div(T a, T b) {
  if (b == 0) return a / b;
  // floor(a / b) would be one too high when the quotient rounds up to a whole number.
  const T rest = std::fmod(a, b);
  const T quotient = (a - rest) / b - static_cast<T>(rest != 0 && (rest < 0) != (b < 0));
  if (quotient == 0) return copysign(T{}, a / b);
  const T whole = floor(quotient);
  return quotient - whole > T{0.5} ? whole + 1 : whole;
}

template <class T, class A>
SHAPECAST_INLINE pack<T, A> floor_div(const pack<T, A>& a, const pack<T, A>& b) {
  if constexpr (packable_integer<T> && sizeof(T) <= 4) {
    // With this many spare digits, a quotient never rounds up to a whole number.
    using Real = std::conditional_t<sizeof(T) == 4, double, float>;
    using Wide = widened_abi<Real, A>;
    const auto quotient = floor(convert<Real>(repack<Wide>(a)) / convert<Real>(repack<Wide>(b)));
    return keep(convert<bool>(b), repack<A>(convert<T>(quotient)));
  } else {
    return per_lane([](T x, T y) { return floor_div(x, y); }, a, b);
  }
}

/// A zero divisor gives 0.
template <integer_value V>
SHAPECAST_INLINE constexpr V mod(const V& a, const V& b) {
  return keep(convert<bool>(b), sub(a, mul(floor_div(a, b), b)));
}

template <packable_float T>
T mod(T a, T b) {
  const T rest = std::fmod(a, b);
  if (rest == 0) return copysign(T{}, b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

template <packable_float T, class A>
SHAPECAST_INLINE pack<T, A> mod(const pack<T, A>& a, const pack<T, A>& b) {
  return per_lane([](T x, T y) { return mod(x, y); }, a, b);
}

}  // namespace simd
}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
