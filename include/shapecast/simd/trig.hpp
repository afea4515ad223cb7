// Sine, cosine, tangent and atan2. xsimd picks one range reduction for a whole batch, so its lanes affect each other.
#pragma once

#include <cmath>

#include "shapecast/simd/math.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {
namespace simd {

/// x = n pi/2 + r, with the sine and cosine of r.
template <class V>
struct quadrant {
  using T = scalar_of<V>;
  using Int = like<signed_t<sizeof(T)>, V>;

  /// Up to here, n times each part of pi/2 is exact, or fused.
  static constexpr T limit = sizeof(T) == 8 ? 0x1p20f : has_fma ? 0x1p18f : 0x1p12f;

  Int n;  // in the low bits
  V sine, cosine;

  explicit quadrant(const V& x) {
    constexpr T rounder = sizeof(T) == 4 ? 0x1.8p23f : 0x1.8p52f;
    const V rounded = fma(x, constant<V>(static_cast<T>(0.6366197723675814)), constant<V>(rounder));
    V r = x;
    const auto subtract = [&](auto... parts) { ((r = fnma(rounded - rounder, constant<V>(parts), r)), ...); };
    if constexpr (sizeof(T) == 8) {
      subtract(0x1.921fb544p0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69, 0x1.b839a252049c1p-104);
    } else if constexpr (has_fma) {
      subtract(0x1.921fb6p0f, -0x1.777a5cp-25f, -0x1.ee59dap-50f);
    } else {
      subtract(0x1.922p0f, -0x1.2aep-18f, -0x1.deap-31f, 0x1.184698p-44f);
    }
    n = bits_of(rounded);
    const V z = r * r;
    if constexpr (sizeof(T) == 4) {  // Taylor series
      sine = fma(r * z, polynomial(z, 1.f / 362880, -1.f / 5040, 1.f / 120, -1.f / 6), r);
      cosine = polynomial(z, -1.f / 3628800, 1.f / 40320, -1.f / 720, 1.f / 24, -0.5f, 1.f);
    } else {
      sine = fma(r * z,
                 polynomial(z, 1. / 355687428096000, -1. / 1307674368000, 1. / 6227020800, -1. / 39916800, 1. / 362880,
                            -1. / 5040, 1. / 120, -1. / 6),
                 r);
      cosine = polynomial(z, 1. / 20922789888000, -1. / 87178291200, 1. / 479001600, -1. / 3628800, 1. / 40320,
                          -1. / 720, 1. / 24, -0.5, 1.);
    }
  }

  static mask_of<V> has_bit(const Int& i, int bit) { return eq(bit_and(i, constant<Int>(bit)), constant<Int>(bit)); }

  /// The sine of x plus some quarter turns.
  V turned(int quarters) const {
    const Int turns = add(n, constant<Int>(quarters));
    const V size = select(has_bit(turns, 1), cosine, sine);
    return select(has_bit(turns, 2), -size, size);
  }

  V tangent() const {
    const auto odd = has_bit(n, 1);
    return select(odd, -cosine, sine) / select(odd, sine, cosine);
  }

  template <class F>
  static V mend_huge(const V& result, const V& x, F f) {
    return mend(result, gt(abs(x), constant<V>(limit)), x, f);
  }
};

struct sin_formula {
  template <class V>
  static V apply(const V& x) {
    const V result = select(eq(x, V{}), x, quadrant<V>(x).turned(0));  // keeps -0
    return quadrant<V>::mend_huge(result, x, [](auto a) { return std::sin(a); });
  }
};

struct cos_formula {
  template <class V>
  static V apply(const V& x) {
    return quadrant<V>::mend_huge(quadrant<V>(x).turned(1), x, [](auto a) { return std::cos(a); });
  }
};

struct tan_formula {
  template <class V>
  static V apply(const V& x) {
    const V result = select(eq(x, V{}), x, quadrant<V>(x).tangent());
    return quadrant<V>::mend_huge(result, x, [](auto a) { return std::tan(a); });
  }
};

struct atan2_formula {
  template <class V>
  static V apply(const V& y, const V& x) {
    constexpr auto pi = static_cast<scalar_of<V>>(3.141592653589793);
    const V across = abs(x), up = abs(y);
    const auto steep = gt(up, across);
    // Equal sides include 0 / 0 and inf / inf.
    const V slope = select(eq(up, across), keep(ne(up, V{}), constant<V>(1)),
                           select(steep, across, up) / select(steep, up, across));
    const V shallow = atan(slope), acute = select(steep, pi / 2 - shallow, shallow);
    return copysign(select(signbit(x), pi - acute, acute), y);
  }
};

template <floating_value V>
SHAPECAST_INLINE V sin(const V& x) {
  return evaluate<sin_formula>(x);
}

template <floating_value V>
SHAPECAST_INLINE V cos(const V& x) {
  return evaluate<cos_formula>(x);
}

template <floating_value V>
SHAPECAST_INLINE V tan(const V& x) {
  return evaluate<tan_formula>(x);
}

template <floating_value V>
SHAPECAST_INLINE V atan2(const V& y, const V& x) {
  return evaluate<atan2_formula>(y, x);
}

}  // namespace simd
}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
