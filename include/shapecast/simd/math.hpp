// The other transcendental functions: xsimd's, mended where they are wrong.
#pragma once

#include <cmath>

#include "shapecast/simd/convert.hpp"
#include "shapecast/simd/exp.hpp"
#include "shapecast/simd/load.hpp"
#include "shapecast/simd/round.hpp"
#include "shapecast/simd/xsimd.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {
namespace simd {

/// One full register, the only layout in which the long functions are compiled: once a file, whatever the kernels, and
/// so with the same bits for every layout and for scalars.
template <class T>
using full = pack<T, widest_abi<T>>;

template <class T>
using full_register = register_of<T, widest_abi<T>>;

// Flattening makes -O2 as fast as -O3. Unoptimised, it only costs time.
template <class Formula, class T, class... R>
#ifdef __OPTIMIZE__
[[gnu::flatten]]
#endif
SHAPECAST_NOINLINE full_register<T>
evaluate_register(R... r) {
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

// xsimd 8's AVX-512 select does not compile at g++ -O0.
#if SHAPECAST_REGISTER_BYTES == 64 && !defined(__OPTIMIZE__)
inline constexpr int xsimd_bytes = 32;
#else
inline constexpr int xsimd_bytes = register_bytes;
#endif

/// Calls `f` on each batch of a pack of full registers.
template <class F, class T, class A>
SHAPECAST_INLINE pack<T, A> through_xsimd(F f, const pack<T, A>& x) {
  constexpr int lanes = xsimd_bytes / sizeof(T);
  using batch = xsimd::make_sized_batch_t<T, lanes>;
  auto parts = repack<abi<lanes, sizeof(T), A::size / lanes>>(x);
  for (auto& r : parts.reg) r = f(batch(typename batch::register_type(r))).data;
  return repack<A>(parts);
}

// -ffast-math cancels the corrections in xsimd's formulas, so there the C library takes its place.
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__)
#define SHAPECAST_XSIMD(name, x) per_lane([](auto a, auto) { return std::name(a); }, x, x)
#else
#define SHAPECAST_XSIMD(name, x) through_xsimd([](const auto& b) { return xsimd::name(b); }, x)
#endif

/// `f` of x held within `limit`. xsimd's exponentials cast to integers, which is undefined for NaN or a huge x.
template <class F, class V>
SHAPECAST_INLINE V bounded(F f, const V& x, scalar_of<V> limit = 1000) {
  return with_nan_of(x, f(min_or_second(max_or_second(x, constant<V>(-limit)), constant<V>(limit))));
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

/// xsimd misscales subnormal doubles.
template <class V>
SHAPECAST_INLINE mask_of<V> is_positive_subnormal(const V& x) {
  return bit_and(gt(x, V{}), lt(x, constant<V>(std::numeric_limits<scalar_of<V>>::min())));
}

// Defines the function `name` by an expression in x, `fast` (xsimd's function) and `exact` (the C library's).
#define SHAPECAST_FROM_XSIMD(name, expression)                                         \
  struct name##_formula {                                                              \
    template <class V>                                                                 \
    static V fast(const V& x) {                                                        \
      return SHAPECAST_XSIMD(name, x);                                                 \
    }                                                                                  \
    template <class V>                                                                 \
    static V apply(const V& x) {                                                       \
      [[maybe_unused]] const auto exact = [](scalar_of<V> a) { return std::name(a); }; \
      return expression;                                                               \
    }                                                                                  \
  };                                                                                   \
  template <floating_value V>                                                          \
  SHAPECAST_INLINE V name(const V& x) {                                                \
    return evaluate<name##_formula>(x);                                                \
  }

// xsimd's expm1 and log1p lose the sign of -0, and its expm1 overflows early.
SHAPECAST_FROM_XSIMD(expm1, mend(copysign(bounded(fast<V>, x), x),
                                 gt(x, constant<V>(exp_constants<scalar_of<V>>::ordinary_below)), x, exact))
SHAPECAST_FROM_XSIMD(log1p, copysign(fast(x), x))
SHAPECAST_FROM_XSIMD(log, mend(fast(x), is_positive_subnormal(x), x, exact))
SHAPECAST_FROM_XSIMD(log2, mend(fast(x), is_positive_subnormal(x), x, exact))
SHAPECAST_FROM_XSIMD(log10, mend(fast(x), is_positive_subnormal(x), x, exact))
SHAPECAST_FROM_XSIMD(asin, fast(x))
SHAPECAST_FROM_XSIMD(acos, fast(x))
SHAPECAST_FROM_XSIMD(atan, fast(x))
SHAPECAST_FROM_XSIMD(sinh, bounded(fast<V>, x))
SHAPECAST_FROM_XSIMD(cosh, bounded(fast<V>, x))
SHAPECAST_FROM_XSIMD(asinh, fast(x))
SHAPECAST_FROM_XSIMD(acosh, select(lt(x, constant<V>(1)), not_a_number<V>(), fast(x)))
SHAPECAST_FROM_XSIMD(atanh, fast(x))
#undef SHAPECAST_FROM_XSIMD

struct erf_formula {
  template <class A>
  static pack<float, A> apply(const pack<float, A>& x) {
    return SHAPECAST_XSIMD(erf, x);
  }

  /// xsimd's is up to 70 ULP out. These are Chebyshev fits of erf(x) / x - 1 up to 1, and of erfc(x) e^(x^2) up to 6.
  template <class A>
  static pack<double, A> apply(const pack<double, A>& x) {
    using V = pack<double, A>;
    const V size = min_or_second(constant<V>(6), abs(x)), z = size * size;
    const V inner =
        polynomial(z, -7.795898827002142e-10, 1.3720064546777686e-08, -1.6208483801871705e-07, 1.6447424703317362e-06,
                   -1.492473690741966e-05, 0.00012055294904839707, -0.0008548325975389692, 0.0052239776071164225,
                   -0.02686617064323777, 0.11283791670945006, -0.37612638903183543, 0.12837916709551256);
    const V outer =
        polynomial((size - 2) / (size + 2), 3.917059299925389e-06, 1.820143195975009e-06, -1.4067532694582058e-05,
                   -2.7647305443610053e-05, 2.754312818566672e-05, 0.00017436697232946864, 4.3554202452705896e-05,
                   -0.0009819773208131022, -0.0008471431980760424, 0.006997461747753573, 0.00373289240349224,
                   -0.07897858101585253, 0.24165819424246987, -0.4271858474139579, 0.25539567631050575);
    const V one = constant<V>(1);
    return copysign(select(lt(size, one), fma(size, inner, size), fnma(exp(-z), outer, one)), x);
  }
};

template <floating_value V>
SHAPECAST_INLINE V erf(const V& x) {
  return evaluate<erf_formula>(x);
}

/// xsimd's loses digits in both types, but its double form has more than a float needs.
struct erfc_formula {
  template <class A>
  static pack<float, A> apply(const pack<float, A>& x) {
    const auto fast = [](const auto& v) { return SHAPECAST_XSIMD(erfc, v); };
    return repack<A>(convert<float>(bounded(fast, convert<double>(repack<widened_abi<double, A>>(x)), 11)));
  }

  template <class A>
  static pack<double, A> apply(const pack<double, A>& x) {
    return per_lane([](double a, double) { return std::erfc(a); }, x, x);
  }
};

template <floating_value V>
SHAPECAST_INLINE V erfc(const V& x) {
  return evaluate<erfc_formula>(x);
}

struct tanh_formula {
  template <class V>
  static V apply(const V& x) {
    if constexpr (sizeof(scalar_of<V>) == 4) {
      return tanh(x);
    } else {
      return bounded([](const V& v) { return SHAPECAST_XSIMD(tanh, v); }, x);
    }
  }
};

#undef SHAPECAST_XSIMD

/// Packs of float have their own, inline, overload.
template <floating_value V>
SHAPECAST_INLINE V tanh(const V& x) {
  return evaluate<tanh_formula>(x);
}

}  // namespace simd
}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
