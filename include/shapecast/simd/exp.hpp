// The exponential and the activations made from it. These are our own, and inline, as they decide a model's speed.
#pragma once

#include "shapecast/simd/horizontal.hpp"
#include "shapecast/simd/sign.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {
namespace simd {

template <class T>
struct exp_constants;

template <>
struct exp_constants<float> {
  static constexpr float ordinary_below = 87, zero_below = -104, infinite_above = 89;
  static constexpr float flushed = -88;              // its 2^n has the bits of 0
  static constexpr float rounder = 0x1.8p23f + 127;  // a sum with this has a biased exponent in its low bits
  static constexpr float ln2_high = 0x1.62e4p-1f, ln2_low = 0x1.7f7d1cp-20f;
};

template <>
struct exp_constants<double> {
  static constexpr double ordinary_below = 708, zero_below = -746, infinite_above = 710;
  static constexpr double flushed = -709;
  static constexpr double rounder = 0x1.8p52 + 1023;
  static constexpr double ln2_high = 0x1.62e42feep-1, ln2_low = 0x1.a39ef35793c76p-33;
};

/// Minimax fits of e^r for |r| <= ln(2) / 2.
template <floating_value V>
SHAPECAST_INLINE V exp_near_zero(const V& r) {
  if constexpr (sizeof(scalar_of<V>) == 4) {
    return polynomial(r, 0.00138144672f, 0.00836878084f, 0.0416683927f, 0.166665196f, 0.49999994f, 1.0f, 1.0f);
  } else {
    return polynomial(r, 2.4999962827646113e-08, 2.763037867688161e-07, 2.755758734995643e-06, 2.4801492762636042e-05,
                      0.0001984126950475692, 0.0013888888943922792, 0.008333333333495627, 0.04166666666652919,
                      0.1666666666666641, 0.5000000000000011, 1.0, 1.0);
  }
}

/// 2^n from n + rounder.
template <class T, class A, int... K>
SHAPECAST_INLINE pack<T, A> power_of_two(const indexed<T, A, K...>& rounded) {
  using U = register_of<unsigned_t<sizeof(T)>, A>;
  return {{register_of<T, A>(U(rounded.reg[K]) << (std::numeric_limits<T>::digits - 1))...}};
}

/// Whether every |x| is below a limit whose bits lie in the top 32. An integer maximum is cheap, and keeps NaN.
template <class T, class A, int... K>
SHAPECAST_INLINE bool all_smaller(const indexed<T, A, K...>& x, T limit) {
  using U = register_of<unsigned_t<sizeof(T)>, A>;
  using Words = native::vector<std::int32_t, sizeof(U)>;
  constexpr auto top_word = unsigned_t<sizeof(T)>{0x7fffffff} << (8 * sizeof(T) - 32);
  Words peak = Words(U(x.reg[0]) & top_word);
  ((peak = K == 0 ? peak : native::max_or_second(peak, Words(U(x.reg[K]) & top_word))), ...);
  using Single = pack<T, typename A::single>;
  return all(lt(Single{{register_of<T, A>(peak)}}, constant<Single>(limit)));
}

/// e^x is 2^n e^r, where x = n ln(2) + r. A lane gets the same bits whichever branches its neighbours cause.
template <packable_float T, class A>
SHAPECAST_INLINE pack<T, A> exp(const pack<T, A>& argument) {
  using V = pack<T, A>;
  using c = exp_constants<T>;
  V x = argument;
  bool extreme = false;  // some result is NaN, subnormal or near overflow
  if (__builtin_expect(!all_smaller(x, c::ordinary_below), false)) {
    // Masked scores end up here. They rejoin the ordinary path as a product with 0, which meets no subnormal.
    const auto underflows = opaque(lt(x, constant<V>(c::zero_below)));  // else g++ blends where an and-not does
    if (all(underflows)) return V{};
    extreme = !all_smaller(keep(bit_not(underflows), x), c::ordinary_below);
    if (__builtin_expect(extreme, false)) {
      x = clamp(x, c::zero_below, c::infinite_above);
    } else {
      x = max_or_second(constant<V>(c::flushed), x);
    }
  }
  const V rounded = fma(x, constant<V>(static_cast<T>(1.4426950408889634)), constant<V>(c::rounder));
  const V n = rounded - c::rounder;
  const V fraction = exp_near_zero(fma(n, constant<V>(-c::ln2_low), fma(n, constant<V>(-c::ln2_high), x)));
  if (__builtin_expect(!extreme, true)) return fraction * power_of_two(rounded);

  // 2^n may be out of range, but its halves are not. Taking n afresh frees its registers above.
  const V half = fma(opaque(rounded) - c::rounder, constant<V>(0.5f), constant<V>(c::rounder));
  return fraction * power_of_two(half) * power_of_two(rounded - half + c::rounder);
}

template <packable_float T>
T exp(T x) {
  return exp(as_pack(x)).reg[0][0];
}

/// 1 / (1 + e^-x), arranged so that the exponential cannot overflow.
template <floating_value V>
SHAPECAST_INLINE V sigmoid(const V& x) {
  const V e = exp(-abs(x)), one = constant<V>(1);
  return select(lt(x, V{}), e, one) / (one + e);
}

/// x P(x^2) / Q(x^2), a minimax fit for |x| <= 8.7. Beyond that it grows with x, and is clipped to exactly 1.
template <class A>
SHAPECAST_INLINE pack<float, A> tanh(const pack<float, A>& x) {
  using V = pack<float, A>;
  const V z = min_or_second(x * x, constant<V>(8.7f * 8.7f));
  const V p = polynomial(z, 1.39620906e-08f, 2.10437678e-05f, 0.00352193909f, 0.134032155f, 1.0f);
  const V q = polynomial(z, 8.02389815e-07f, 0.000332875756f, 0.0259772269f, 0.4673654f, 1.0f);
  return clamp(x * p / q, -1, 1);
}

}  // namespace simd
}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
