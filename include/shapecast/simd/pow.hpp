// Powers and hypot. xsimd's lose digits, overflow early and miss C's special values.
#pragma once

#include <cmath>

#include "shapecast/simd/math.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {
namespace simd {

struct pow_formula {
  /// Doubles have no wider type in which to take the logarithm.
  template <class A>
  static pack<double, A> apply(const pack<double, A>& x, const pack<double, A>& y) {
    return per_lane([](double a, double b) { return std::pow(a, b); }, x, y);
  }

  template <class A>
  static pack<float, A> apply(const pack<float, A>& x, const pack<float, A>& y) {
    using V = pack<float, A>;
    using Wide = widened_abi<double, A>;
    const auto exponent = convert<double>(repack<Wide>(y)) * log(convert<double>(repack<Wide>(abs(x))));
    const V one = constant<V>(1), half = y * 0.5f;
    const V size = select(bit_or(eq(y, V{}), eq(x, one)), one, repack<A>(convert<float>(exp(exponent))));
    const auto whole = eq(trunc(y), y), odd = bit_and(whole, ne(trunc(half), half));
    const auto complex = bit_and(bit_not(whole), bit_and(lt(x, V{}), isfinite(x)));
    const V real = select(bit_and(eq(x, -one), isinf(y)), one, copysign(size, keep(odd, x)));
    return select(complex, not_a_number<V>(), real);
  }
};

template <floating_value V>
SHAPECAST_INLINE V pow(const V& x, const V& y) {
  return evaluate<pow_formula>(x, y);
}

/// Wraps. A negative exponent gives 0, except for the bases 1 and -1.
template <integer_value V>
constexpr V pow(const V& x, const V& y) {
  const V one = constant<V>(1);
  const auto negative = lt(y, V{});
  V result = keep(bit_or(bit_not(negative), eq(abs(x), one)), one), square = x;
  for (V rest = select(negative, bit_and(y, one), y); any(ne(rest, V{})); rest = shr(rest, one)) {
    result = select(eq(bit_and(rest, one), one), mul(result, square), result);
    square = mul(square, square);
  }
  return result;
}

struct hypot_formula {
  template <class V, class T = scalar_of<V>>
  static V apply(const V& x, const V& y) {
    // Scaling by a power of two is exact, and keeps the squares in range.
    constexpr auto far = static_cast<T>(sizeof(T) == 4 ? 0x1p50 : 0x1p450);
    constexpr auto step = static_cast<T>(sizeof(T) == 4 ? 0x1p90 : 0x1p600);
    const V size = max_or_second(abs(x), abs(y));
    const V scale = select(gt(size, constant<V>(far)), constant<V>(1 / step),
                           select(lt(size, constant<V>(1 / far)), constant<V>(step), constant<V>(1)));
    const V a = x * scale, b = y * scale;
    return select(bit_or(isinf(x), isinf(y)), unbounded<V>(), sqrt(fma(a, a, b * b)) / scale);
  }
};

template <floating_value V>
SHAPECAST_INLINE V hypot(const V& x, const V& y) {
  return evaluate<hypot_formula>(x, y);
}

}  // namespace simd
}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
