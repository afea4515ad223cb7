// Sums, products and roots. Integers wrap; on bool, a sum is an or and a product an and.
#pragma once

#include "shapecast/simd/bitwise.hpp"
#include "shapecast/simd/pack.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {
namespace simd {

/// The type in which arithmetic on T wraps instead of overflowing.
template <class T>
using wrapping_t = std::conditional_t<packable_float<T>, T, unsigned_t<sizeof(T)>>;

/// The same for scalars, which C++ would promote to a signed int.
template <class T>
using promoted_t = std::common_type_t<wrapping_t<T>, unsigned>;

/// A float or a register of them, rounded as it stands. Sums take their operands so, or the compiler would contract a
/// product into them: ours, one that it made of `x / 2`, or one in the caller's code. On g++ only an `asm` stops that.
template <class R>
SHAPECAST_INLINE constexpr R unfused(R r) {
  if constexpr (packable_float<R> || requires { requires packable_float<native::element<R>>; }) {
    if (!SHAPECAST_IS_CONSTANT) return native::opaque(r);
  }
  return r;
}

template <packable T>
SHAPECAST_INLINE constexpr T add(T a, T b) {
  return static_cast<T>(static_cast<promoted_t<T>>(unfused(a)) + static_cast<promoted_t<T>>(unfused(b)));
}

template <class T, class A, int... K>
SHAPECAST_INLINE pack<T, A> add(const indexed<T, A, K...>& a, const pack<T, A>& b) {
  if constexpr (mask_value<T>) {
    return bit_or(a, b);
  } else {
    using W = register_of<wrapping_t<T>, A>;
    return {{register_of<T, A>(unfused(W(a.reg[K])) + unfused(W(b.reg[K])))...}};
  }
}

template <packable T>
SHAPECAST_INLINE constexpr T sub(T a, T b) {
  return static_cast<T>(static_cast<promoted_t<T>>(unfused(a)) - static_cast<promoted_t<T>>(unfused(b)));
}

template <class T, class A, int... K>
SHAPECAST_INLINE pack<T, A> sub(const indexed<T, A, K...>& a, const pack<T, A>& b) {
  if constexpr (mask_value<T>) {
    return bit_xor(a, b);
  } else {
    using W = register_of<wrapping_t<T>, A>;
    return {{register_of<T, A>(SHAPECAST_AS_WRITTEN(unfused(W(a.reg[K])) - unfused(W(b.reg[K]))))...}};
  }
}

/// A scalar product is also safe from the plain sums of scalar code.
template <packable T>
SHAPECAST_INLINE constexpr T mul(T a, T b) {
  return unfused(static_cast<T>(static_cast<promoted_t<T>>(a) * static_cast<promoted_t<T>>(b)));
}

template <class T, class A, int... K>
SHAPECAST_INLINE pack<T, A> mul(const indexed<T, A, K...>& a, const pack<T, A>& b) {
  if constexpr (mask_value<T>) {
    return bit_and(a, b);
  } else {
    using W = register_of<wrapping_t<T>, A>;
    return {{register_of<T, A>(W(a.reg[K]) * W(b.reg[K]))...}};
  }
}

template <packable T>
SHAPECAST_INLINE constexpr T neg(T a) {
  return static_cast<T>(-static_cast<promoted_t<T>>(a));
}

template <class T, class A, int... K>
SHAPECAST_INLINE pack<T, A> neg(const indexed<T, A, K...>& a) {
  if constexpr (mask_value<T>) {
    return a;
  } else {
    return {{register_of<T, A>(-register_of<wrapping_t<T>, A>(a.reg[K]))...}};
  }
}

template <packable_float T>
SHAPECAST_INLINE constexpr T div(T a, T b) {
  return a / b;
}

template <packable_float T, class A, int... K>
SHAPECAST_INLINE pack<T, A> div(const indexed<T, A, K...>& a, const pack<T, A>& b) {
#if defined(__FAST_MATH__) || defined(__RECIPROCAL_MATH__)
  return {{native::divide(a.reg[K], b.reg[K])...}};
#else
  return {{(a.reg[K] / b.reg[K])...}};
#endif
}

/// a * b + c, rounded once on any target. Without `has_fma` it calls the C library.
template <packable_float T>
SHAPECAST_INLINE constexpr T exact_fma(T a, T b, T c) {
  if constexpr (sizeof(T) == 4) {
    return __builtin_fmaf(a, b, c);
  } else {
    return __builtin_fma(a, b, c);
  }
}

/// a * b + c, rounded once where `has_fma`.
template <packable_float T>
SHAPECAST_INLINE constexpr T fma(T a, T b, T c) {
  return has_fma && !SHAPECAST_IS_CONSTANT ? exact_fma(a, b, c) : a * b + c;
}

template <packable_float T, class A, int... K>
SHAPECAST_INLINE pack<T, A> fma(const indexed<T, A, K...>& a, const pack<T, A>& b, const pack<T, A>& c) {
  return {{SHAPECAST_AS_WRITTEN(native::fma(a.reg[K], b.reg[K], c.reg[K]))...}};
}

template <packable_float T, class A>
SHAPECAST_INLINE pack<T, A> exact_fma(pack<T, A> a, const pack<T, A>& b, const pack<T, A>& c) {
  if constexpr (has_fma) return fma(a, b, c);
  for (int k = 0; k < A::count; ++k) {
    for (int i = 0; i < A::lanes; ++i) a.reg[k][i] = exact_fma<T>(a.reg[k][i], b.reg[k][i], c.reg[k][i]);
  }
  return a;
}

/// c - a * b.
template <floating_value V>
SHAPECAST_INLINE constexpr V fnma(const V& a, const V& b, const V& c) {
  if constexpr (has_fma) {
    return fma(neg(a), b, c);
  } else {
    return sub(c, mul(a, b));
  }
}

/// Coefficients come highest first. Each step covers every register, so their latencies overlap.
template <floating_value V, class... Rest>
SHAPECAST_INLINE constexpr V polynomial(const V& x, scalar_of<V> highest, Rest... rest) {
  V sum = constant<V>(highest);
  if constexpr (pack_type<V>) {
    ((sum = opaque(fma(sum, x, constant<V>(rest)))), ...);  // else g++ finishes one register before it starts the next
  } else {
    ((sum = fma(sum, x, constant<V>(rest))), ...);
  }
  return sum;
}

template <packable_float T, class A, int... K>
SHAPECAST_INLINE pack<T, A> sqrt(const indexed<T, A, K...>& a) {
  return {{native::sqrt(a.reg[K])...}};
}

template <packable_float T>
SHAPECAST_INLINE T sqrt(T a) {
  return sqrt(as_pack(a)).reg[0][0];
}

template <packable_float T, class A>
SHAPECAST_INLINE pack<T, A> operator-(const pack<T, A>& a) {
  return neg(a);
}

#define SHAPECAST_PACK_OPERATOR(op, function)                                               \
  template <packable_float T, class A>                                                      \
  SHAPECAST_INLINE pack<T, A> operator op(const pack<T, A>& a, const pack<T, A>& b) {       \
    return function(a, b);                                                                  \
  }                                                                                         \
  template <packable_float T, class A>                                                      \
  SHAPECAST_INLINE pack<T, A> operator op(const pack<T, A>& a, std::type_identity_t<T> b) { \
    return function(a, splat<A>(b));                                                        \
  }                                                                                         \
  template <packable_float T, class A>                                                      \
  SHAPECAST_INLINE pack<T, A> operator op(std::type_identity_t<T> a, const pack<T, A>& b) { \
    return function(splat<A>(a), b);                                                        \
  }
SHAPECAST_PACK_OPERATOR(+, add)
SHAPECAST_PACK_OPERATOR(-, sub)
SHAPECAST_PACK_OPERATOR(*, mul)
SHAPECAST_PACK_OPERATOR(/, div)
#undef SHAPECAST_PACK_OPERATOR

}  // namespace simd
}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
