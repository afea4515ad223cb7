// Bitwise operations and shifts. On bool they are the logical ones.
#pragma once

#include "shapecast/simd/pack.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {
namespace simd {

template <packable_bits T>
SHAPECAST_INLINE constexpr T bit_and(T a, T b) {
  return static_cast<T>(a & b);
}

template <packable_bits T, class A, int... K>
SHAPECAST_INLINE pack<T, A> bit_and(const indexed<T, A, K...>& a, const pack<T, A>& b) {
  return {{(a.reg[K] & b.reg[K])...}};
}

template <packable_bits T>
SHAPECAST_INLINE constexpr T bit_or(T a, T b) {
  return static_cast<T>(a | b);
}

template <packable_bits T, class A, int... K>
SHAPECAST_INLINE pack<T, A> bit_or(const indexed<T, A, K...>& a, const pack<T, A>& b) {
  return {{(a.reg[K] | b.reg[K])...}};
}

template <packable_bits T>
SHAPECAST_INLINE constexpr T bit_xor(T a, T b) {
  return static_cast<T>(a ^ b);
}

template <packable_bits T, class A, int... K>
SHAPECAST_INLINE pack<T, A> bit_xor(const indexed<T, A, K...>& a, const pack<T, A>& b) {
  return {{(a.reg[K] ^ b.reg[K])...}};
}

template <packable_bits T>
SHAPECAST_INLINE constexpr T bit_not(T a) {
  if constexpr (mask_value<T>) {
    return !a;
  } else {
    return static_cast<T>(~a);
  }
}

template <packable_bits T, class A, int... K>
SHAPECAST_INLINE pack<T, A> bit_not(const indexed<T, A, K...>& a) {
  return {{~a.reg[K]...}};
}

/// Whether a shift count is in [0, bits). Any other shifts every bit out.
template <class T>
SHAPECAST_INLINE constexpr bool within_width(T count) {
  return static_cast<unsigned_t<sizeof(T)>>(count) < 8 * sizeof(T);
}

template <packable_integer T>
SHAPECAST_INLINE constexpr T shl(T a, T b) {
  return within_width(b) ? static_cast<T>(static_cast<std::uint64_t>(a) << b) : T{};
}

template <packable_integer T, class A, int... K>
SHAPECAST_INLINE pack<T, A> shl(const indexed<T, A, K...>& a, const pack<T, A>& b) {
  using U = register_of<unsigned_t<sizeof(T)>, A>;
  constexpr unsigned_t<sizeof(T)> last = 8 * sizeof(T) - 1;
  return {{register_of<T, A>((U(a.reg[K]) << (U(b.reg[K]) & last)) & U(U(b.reg[K]) <= last))...}};
}

template <packable_integer T>
SHAPECAST_INLINE constexpr T shr(T a, T b) {
  if (within_width(b)) return static_cast<T>(a >> b);
  return std::is_signed_v<T> ? static_cast<T>(a >> (8 * sizeof(T) - 1)) : T{};
}

template <packable_integer T, class A, int... K>
SHAPECAST_INLINE pack<T, A> shr(const indexed<T, A, K...>& a, const pack<T, A>& b) {
  using R = register_of<T, A>;
  using U = register_of<unsigned_t<sizeof(T)>, A>;
  constexpr unsigned_t<sizeof(T)> last = 8 * sizeof(T) - 1;
  if constexpr (std::is_signed_v<T>) {
    return {{(a.reg[K] >> R(native::min_or_second(U(b.reg[K]), last - U{})))...}};
  } else {
    return {{((a.reg[K] >> (b.reg[K] & last)) & R(b.reg[K] <= last))...}};
  }
}

}  // namespace simd
}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
