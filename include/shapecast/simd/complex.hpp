// Sums, products, parts and conversions of complex numbers.
#pragma once

#include "shapecast/simd/shuffle.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {
namespace simd {

template <class T, class A>
using complex_pack = pack<std::complex<T>, A>;

/// The first and the second half of each register's numbers, as alternating parts.
template <class T, class A, int... K>
SHAPECAST_INLINE pack<T, A> low_halves(const indexed<std::complex<T>, A, K...>& z) {
  return {{z.reg[K].low...}};
}

template <class T, class A, int... K>
SHAPECAST_INLINE pack<T, A> high_halves(const indexed<std::complex<T>, A, K...>& z) {
  return {{z.reg[K].high...}};
}

template <class T, class A, int... K>
SHAPECAST_INLINE complex_pack<T, A> from_halves(const indexed<T, A, K...>& low, const pack<T, A>& high) {
  return {{{low.reg[K], high.reg[K]}...}};
}

/// Applies a function of real packs to the alternating parts.
template <class F, class... Z>
SHAPECAST_INLINE auto on_parts(F f, const Z&... z) {
  return from_halves(f(low_halves(z)...), f(high_halves(z)...));
}

template <class Pattern, class T, class A, int... K>
SHAPECAST_INLINE pack<T, A> permuted(const indexed<T, A, K...>& a, const pack<T, A>& b) {
  return {{native::permute<Pattern>(a.reg[K], b.reg[K])...}};
}

/// Part is 0 for the real parts, and 1 for the imaginary ones.
template <int Part>
struct part_twice {
  static constexpr int at(int i) { return i / 2 * 2 + Part; }
};

template <int Part, class T, class A, int... K>
SHAPECAST_INLINE pack<T, A> negate_part(const indexed<T, A, K...>& parts) {
  using M = register_of<signed_t<sizeof(T)>, A>;
  constexpr auto sign = std::numeric_limits<native::element<M>>::min();
  return {{register_of<T, A>(M(parts.reg[K]) ^ native::alternate<M>(Part == 0 ? sign : 0, Part == 0 ? 0 : sign))...}};
}

template <std::floating_point T>
SHAPECAST_INLINE constexpr std::complex<T> add(const std::complex<T>& a, const std::complex<T>& b) {
  return {unfused(a.real()) + unfused(b.real()), unfused(a.imag()) + unfused(b.imag())};
}

template <class T, class A, int... K>
SHAPECAST_INLINE complex_pack<T, A> add(const indexed<std::complex<T>, A, K...>& a, const complex_pack<T, A>& b) {
  return from_halves(low_halves(a) + low_halves(b), high_halves(a) + high_halves(b));
}

template <std::floating_point T>
SHAPECAST_INLINE constexpr std::complex<T> sub(const std::complex<T>& a, const std::complex<T>& b) {
  return {unfused(a.real()) - unfused(b.real()), unfused(a.imag()) - unfused(b.imag())};
}

template <class T, class A, int... K>
SHAPECAST_INLINE complex_pack<T, A> sub(const indexed<std::complex<T>, A, K...>& a, const complex_pack<T, A>& b) {
  return from_halves(low_halves(a) - low_halves(b), high_halves(a) - high_halves(b));
}

template <class T, class A, int... K>
SHAPECAST_INLINE complex_pack<T, A> neg(const indexed<std::complex<T>, A, K...>& z) {
  return from_halves(-low_halves(z), -high_halves(z));
}

template <class T, class A>
SHAPECAST_INLINE complex_pack<T, A> conj(const complex_pack<T, A>& z) {
  return from_halves(negate_part<1>(low_halves(z)), negate_part<1>(high_halves(z)));
}

/// A quarter turn, which is exact even of an infinity.
template <class T, class A>
SHAPECAST_INLINE complex_pack<T, A> times_i(const complex_pack<T, A>& z) {
  return on_parts(
      [](const auto& x) SHAPECAST_LAMBDA_INLINE { return negate_part<0>(permuted<native::swap_lanes<1>>(x, x)); }, z);
}

/// The plain formula, as in NumPy: C++'s operator calls a function to rescue infinities.
template <std::floating_point T>
SHAPECAST_INLINE constexpr std::complex<T> mul(const std::complex<T>& a, const std::complex<T>& b) {
  return {unfused(a.real() * b.real()) - unfused(a.imag() * b.imag()),
          unfused(a.real() * b.imag()) + unfused(a.imag() * b.real())};
}

template <class R>
SHAPECAST_INLINE R multiply_parts(R a, R b) {
  using native::permute;
  return native::subtract_add(unfused(permute<part_twice<0>>(a, a) * b),
                              unfused(permute<part_twice<1>>(a, a) * permute<native::swap_lanes<1>>(b, b)));
}

template <class T, class A, int... K>
SHAPECAST_INLINE complex_pack<T, A> mul(const indexed<std::complex<T>, A, K...>& a, const complex_pack<T, A>& b) {
  return {{{multiply_parts(a.reg[K].low, b.reg[K].low), multiply_parts(a.reg[K].high, b.reg[K].high)}...}};
}

/// a * b + c, as two steps of a real sum of products for each part.
template <packable_float T>
SHAPECAST_INLINE constexpr std::complex<T> fma(const std::complex<T>& a, const std::complex<T>& b,
                                               const std::complex<T>& c) {
  return {fma(a.imag(), -b.imag(), fma(a.real(), b.real(), c.real())),
          fma(a.imag(), b.real(), fma(a.real(), b.imag(), c.imag()))};
}

template <class T, class A>
SHAPECAST_INLINE complex_pack<T, A> fma(const complex_pack<T, A>& a, const complex_pack<T, A>& b,
                                        const complex_pack<T, A>& c) {
  return on_parts(
      [](const auto& x, const auto& y, const auto& turned, const auto& sum) SHAPECAST_LAMBDA_INLINE {
        return fma(permuted<part_twice<1>>(x, x), turned, fma(permuted<part_twice<0>>(x, x), y, sum));
      },
      a, b, times_i(b), c);
}

template <class V>
struct cartesian {
  V re, im;
};

template <class V>
SHAPECAST_INLINE mask_of<V> is_zero(const cartesian<V>& z) {
  return eq(abs(z.re) + abs(z.im), V{});
}

/// The parts apart, by shuffles that stay within 16 bytes. So the lanes are in an order that only `joined` and
/// `in_order` undo.
template <class T, class A>
SHAPECAST_INLINE cartesian<pack<T, A>> split(const complex_pack<T, A>& z) {
  constexpr int width = native::width<register_of<T, A>>, block = 16 / sizeof(T);
  return {permuted<unzip_blocks<0, width, block>>(low_halves(z), high_halves(z)),
          permuted<unzip_blocks<1, width, block>>(low_halves(z), high_halves(z))};
}

template <class T, class A>
SHAPECAST_INLINE complex_pack<T, A> joined(const pack<T, A>& re, const pack<T, A>& im) {
  constexpr int width = native::width<register_of<T, A>>, block = 16 / sizeof(T);
  return from_halves(permuted<native::zip<0, width, block>>(re, im),
                     permuted<native::zip<block / 2, width, block>>(re, im));
}

/// `split` takes a word from each half in turn. Inverse: the way there, and not the way back.
template <int Words, bool Inverse>
struct words_in_order {
  static constexpr int at(int i) {
    return Inverse ? i / 2 + i % 2 * (Words / 2) : i % (Words / 2) * 2 + i / (Words / 2);
  }
};

template <bool Inverse = false, class T, class A, int... K>
SHAPECAST_INLINE pack<T, A> in_order(const indexed<T, A, K...>& a) {
  using W = native::words<register_of<T, A>>;
  return {{register_of<T, A>(native::permute<words_in_order<native::width<W>, Inverse>>(W(a.reg[K]), W(a.reg[K])))...}};
}

template <class T, class A>
SHAPECAST_INLINE pack<T, A> real(const complex_pack<T, A>& z) {
  return in_order(split(z).re);
}

template <class T, class A>
SHAPECAST_INLINE pack<T, A> imag(const complex_pack<T, A>& z) {
  return in_order(split(z).im);
}

template <class T, class A, int... K>
SHAPECAST_INLINE pack<bool, A> eq(const indexed<std::complex<T>, A, K...>& a, const complex_pack<T, A>& b) {
  return bit_and(eq(real(a), real(b)), eq(imag(a), imag(b)));
}

template <class T, class A, int... K>
SHAPECAST_INLINE pack<bool, A> ne(const indexed<std::complex<T>, A, K...>& a, const complex_pack<T, A>& b) {
  return bit_not(eq(a, b));
}

template <packable_complex To, packable T, class A>
SHAPECAST_INLINE pack<To, A> convert(const pack<T, A>& a) {
  return joined(in_order<true>(convert<real_t<To>>(a)), {});
}

/// To a real number, it drops the imaginary part.
template <pack_element To, class T, class A>
SHAPECAST_INLINE pack<To, A> convert(const complex_pack<T, A>& z) {
  if constexpr (std::is_same_v<To, std::complex<T>>) {
    return z;
  } else if constexpr (mask_value<To>) {
    return ne(z, complex_pack<T, A>{});
  } else if constexpr (!packable_complex<To>) {
    return convert<To>(real(z));
  } else if constexpr (A::lanes == 2) {  // two of floats lie in the low half alone
    return joined(convert<real_t<To>>(real(z)), convert<real_t<To>>(imag(z)));
  } else {
    return from_halves(convert<real_t<To>>(low_halves(z)), convert<real_t<To>>(high_halves(z)));
  }
}

}  // namespace simd
}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
