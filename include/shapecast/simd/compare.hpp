// Comparisons, and choices that follow from them.
#pragma once

#include "shapecast/simd/pack.hpp"
#include "shapecast/simd/resize.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {
namespace simd {

/// The result of comparing registers of T, at the lane size of a mask.
template <class T, class A, class M>
SHAPECAST_INLINE register_of<bool, A> to_mask(M m) {
  using Signed = register_of<signed_t<sizeof(typename pack<T, A>::lane_type)>, A>;
  return native::resize_mask<A::lane_bytes, A::lanes>(Signed(m));
}

template <packable T>
SHAPECAST_INLINE constexpr bool eq(T a, T b) {
  return a == b;
}

template <class T, class A, int... K>
SHAPECAST_INLINE pack<bool, A> eq(const indexed<T, A, K...>& a, const pack<T, A>& b) {
  if constexpr (mask_value<T>) {
    return {{~(a.reg[K] ^ b.reg[K])...}};
  } else {
    return {{to_mask<T, A>(a.reg[K] == b.reg[K])...}};
  }
}

template <packable T>
SHAPECAST_INLINE constexpr bool ne(T a, T b) {
  return a != b;
}

template <class T, class A, int... K>
SHAPECAST_INLINE pack<bool, A> ne(const indexed<T, A, K...>& a, const pack<T, A>& b) {
  if constexpr (mask_value<T>) {
    return {{(a.reg[K] ^ b.reg[K])...}};
  } else {
    return {{to_mask<T, A>(a.reg[K] != b.reg[K])...}};
  }
}

template <packable T>
SHAPECAST_INLINE constexpr bool lt(T a, T b) {
  return a < b;
}

template <class T, class A, int... K>
SHAPECAST_INLINE pack<bool, A> lt(const indexed<T, A, K...>& a, const pack<T, A>& b) {
  if constexpr (mask_value<T>) {
    return {{(~a.reg[K] & b.reg[K])...}};
  } else {
    return {{to_mask<T, A>(a.reg[K] < b.reg[K])...}};
  }
}

template <packable T>
SHAPECAST_INLINE constexpr bool le(T a, T b) {
  return a <= b;
}

template <class T, class A, int... K>
SHAPECAST_INLINE pack<bool, A> le(const indexed<T, A, K...>& a, const pack<T, A>& b) {
  if constexpr (mask_value<T>) {
    return {{(~a.reg[K] | b.reg[K])...}};
  } else {
    return {{to_mask<T, A>(a.reg[K] <= b.reg[K])...}};
  }
}

template <packable_value V>
SHAPECAST_INLINE constexpr mask_of<V> gt(const V& a, const V& b) {
  return lt(b, a);
}

template <packable_value V>
SHAPECAST_INLINE constexpr mask_of<V> ge(const V& a, const V& b) {
  return le(b, a);
}

template <packable T>
SHAPECAST_INLINE constexpr T select(bool mask, T a, T b) {
  return mask ? a : b;
}

template <class T, class A, int... K>
SHAPECAST_INLINE pack<T, A> select(const indexed<bool, A, K...>& mask, const pack<T, A>& a, const pack<T, A>& b) {
  constexpr int bytes = sizeof(typename pack<T, A>::lane_type);
  return {{native::blend(native::resize_mask<bytes, A::lanes>(mask.reg[K]), a.reg[K], b.reg[K])...}};
}

/// `select(mask, a, 0)`, with no blend.
template <packable T>
SHAPECAST_INLINE constexpr T keep(bool mask, T a) {
  return mask ? a : T{};
}

template <class T, class A, int... K>
SHAPECAST_INLINE pack<T, A> keep(const indexed<bool, A, K...>& mask, const pack<T, A>& a) {
  constexpr int bytes = sizeof(typename pack<T, A>::lane_type);
  using M = register_of<signed_t<bytes>, A>;
  return {{register_of<T, A>(native::resize_mask<bytes, A::lanes>(mask.reg[K]) & M(a.reg[K]))...}};
}

template <packable T>
SHAPECAST_INLINE constexpr T max_or_second(T a, T b) {
  return a > b ? a : b;
}

template <class T, class A, int... K>
SHAPECAST_INLINE pack<T, A> max_or_second(const indexed<T, A, K...>& a, const pack<T, A>& b) {
  if constexpr (mask_value<T>) {
    return {{(a.reg[K] | b.reg[K])...}};
  } else {
    return {{native::max_or_second(a.reg[K], b.reg[K])...}};
  }
}

template <packable T>
SHAPECAST_INLINE constexpr T min_or_second(T a, T b) {
  return a < b ? a : b;
}

template <class T, class A, int... K>
SHAPECAST_INLINE pack<T, A> min_or_second(const indexed<T, A, K...>& a, const pack<T, A>& b) {
  if constexpr (mask_value<T>) {
    return {{(a.reg[K] & b.reg[K])...}};
  } else {
    return {{native::min_or_second(a.reg[K], b.reg[K])...}};
  }
}

/// `result`, or NaN where `a` is NaN. All ones is a NaN, and an or costs less than a blend.
template <packable T>
SHAPECAST_INLINE constexpr T with_nan_of(T a, T result) {
  return a != a ? reinterpret<T>(signed_t<sizeof(T)>{-1}) : result;
}

template <class T, class A, int... K>
SHAPECAST_INLINE pack<T, A> with_nan_of(const indexed<T, A, K...>& a, const pack<T, A>& result) {
  using M = register_of<signed_t<sizeof(T)>, A>;
  return {{register_of<T, A>(M(a.reg[K] != a.reg[K]) | M(result.reg[K]))...}};
}

/// NaN if either is.
template <packable_value V>
SHAPECAST_INLINE constexpr V max(const V& a, const V& b) {
  if constexpr (floating_value<V>) {
    return with_nan_of(a, max_or_second(a, b));
  } else {
    return max_or_second(a, b);
  }
}

/// NaN if either is.
template <packable_value V>
SHAPECAST_INLINE constexpr V min(const V& a, const V& b) {
  if constexpr (floating_value<V>) {
    return with_nan_of(a, min_or_second(a, b));
  } else {
    return min_or_second(a, b);
  }
}

/// Keeps NaN. The bounds must not be NaN.
template <packable_value V>
SHAPECAST_INLINE constexpr V clamp(const V& a, scalar_of<V> low, scalar_of<V> high) {
  return max_or_second(constant<V>(low), min_or_second(constant<V>(high), a));
}

template <packable_value V>
SHAPECAST_INLINE constexpr V relu(const V& a) {
  return max_or_second(V{}, a);
}

}  // namespace simd
}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
