// The other transcendental functions: xsimd's, mended where they are wrong.
#pragma once

#include <cmath>

#include "shapecast/simd/batch.hpp"
#include "shapecast/simd/convert.hpp"
#include "shapecast/simd/exp.hpp"
#include "shapecast/simd/load.hpp"
#include "shapecast/simd/round.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {
namespace simd {

/// One full register, the only layout in which the long functions are compiled: once a file, whatever the kernels, and
/// so with the same bits for every layout and for scalars.
template <class T>
using full = pack<T, widest_abi<T>>;

template <class T>
using full_register = register_of<T, widest_abi<T>>;

template <class Formula, class T, class... R>
[[gnu::noinline, gnu::flatten]] full_register<T> evaluate_register(R... r) {
  return Formula::apply(full<T>{{r}}...).reg[0];
}

template <class Formula, class T, class A, class... R>
SHAPECAST_INLINE register_of<T, A> evaluate_padded(R... r) {
  constexpr int width = native::width<register_of<T, A>>;
  return native::repeat<width, width>(
      evaluate_register<Formula, T>(native::repeat<A::lanes, widest_abi<T>::lanes>(r)...));
}

/// `Formula::apply` takes and returns `full<T>`.
template <class Formula, class T, class A, int... K>
SHAPECAST_INLINE pack<T, A> evaluate(const indexed<T, A, K...>& x) {
  return {{evaluate_padded<Formula, T, A>(x.reg[K])...}};
}

template <class Formula, class T, class A, int... K>
SHAPECAST_INLINE pack<T, A> evaluate(const indexed<T, A, K...>& x, const pack<T, A>& y) {
  return {{evaluate_padded<Formula, T, A>(x.reg[K], y.reg[K])...}};
}

template <class Formula, packable_float T, class... Rest>
SHAPECAST_INLINE T evaluate(T x, Rest... rest) {
  return evaluate_register<Formula, T>(constant<full<T>>(x).reg[0], constant<full<T>>(rest).reg[0]...)[0];
}

/// Replaces the lanes of `result` that `wrong` marks by the C library's `f(x)`.
template <class V, class F>
SHAPECAST_INLINE V mend(const V& result, const mask_of<V>& wrong, const V& x, F f) {
  if (__builtin_expect(!any(wrong), true)) return result;
  V mended = result;
  for (int i = 0; i < V::abi_type::lanes; ++i) {
    if (wrong.reg[0][i]) mended.reg[0][i] = f(x.reg[0][i]);
  }
  return mended;
}

// Defines `name` as xsimd's function where `trusted`, a mask made from x, holds, and as the C library's elsewhere.
#define SHAPECAST_FROM_XSIMD(name, trusted)                                            \
  struct name##_formula {                                                              \
    template <class V, class T = scalar_of<V>>                                         \
    static V apply(const V& x) {                                                       \
      const V result = on_batches<T>([](const auto& b) { return xsimd::name(b); }, x); \
      return mend(result, bit_not(trusted), x, [](T a) { return std::name(a); });      \
    }                                                                                  \
  };                                                                                   \
  template <floating_value V>                                                          \
  SHAPECAST_INLINE V name(const V& x) {                                                \
    return evaluate<name##_formula>(x);                                                \
  }

SHAPECAST_FROM_XSIMD(expm1, constant<mask_of<V>>(true))
SHAPECAST_FROM_XSIMD(log, constant<mask_of<V>>(true))
SHAPECAST_FROM_XSIMD(log1p, constant<mask_of<V>>(true))
SHAPECAST_FROM_XSIMD(log2, constant<mask_of<V>>(true))
SHAPECAST_FROM_XSIMD(log10, constant<mask_of<V>>(true))
SHAPECAST_FROM_XSIMD(asin, constant<mask_of<V>>(true))
SHAPECAST_FROM_XSIMD(acos, constant<mask_of<V>>(true))
SHAPECAST_FROM_XSIMD(atan, constant<mask_of<V>>(true))
SHAPECAST_FROM_XSIMD(sinh, constant<mask_of<V>>(true))
SHAPECAST_FROM_XSIMD(cosh, constant<mask_of<V>>(true))
SHAPECAST_FROM_XSIMD(asinh, constant<mask_of<V>>(true))
SHAPECAST_FROM_XSIMD(acosh, constant<mask_of<V>>(true))
SHAPECAST_FROM_XSIMD(atanh, constant<mask_of<V>>(true))
SHAPECAST_FROM_XSIMD(erf, constant<mask_of<V>>(true))
SHAPECAST_FROM_XSIMD(erfc, constant<mask_of<V>>(true))
#undef SHAPECAST_FROM_XSIMD

struct tanh_formula {
  template <class V>
  static V apply(const V& x) {
    if constexpr (sizeof(scalar_of<V>) == 4) {
      return tanh(x);
    } else {
      return on_batches<double>([](const auto& b) { return xsimd::tanh(b); }, x);
    }
  }
};

/// Packs of float have their own, inline, overload.
template <floating_value V>
SHAPECAST_INLINE V tanh(const V& x) {
  return evaluate<tanh_formula>(x);
}

}  // namespace simd
}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
