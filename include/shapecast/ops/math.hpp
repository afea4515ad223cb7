// Element-wise math functions. On users' types, and most on complex numbers, they call the function of the same name.
#pragma once

#include <cmath>
#include <complex>

#include "shapecast/ops/arithmetic.hpp"

namespace shapecast {
namespace detail {

template <cost Weight>
struct floating_function : floating_operation {
  static constexpr cost weight = Weight;
};

namespace lookup {
using complex_math::expm1, complex_math::log1p, complex_math::log2, complex_math::round;
}  // namespace lookup

/// Defines the function `name` from simd::name on `values` and any complex numbers that it takes, and from whatever
/// `name` lookup finds for other types.
#define SHAPECAST_MATH_FUNCTION(name, operands, base, values)                                   \
  namespace detail {                                                                            \
  namespace lookup {                                                                            \
  using std::name;                                                                              \
  template <class... T>                                                                         \
  constexpr auto call_##name(const T&... x) -> decltype(name(x...)) {                           \
    return name(x...);                                                                          \
  }                                                                                             \
  }                                                                                             \
  struct name##_op : base {                                                                     \
    template <values... V>                                                                      \
    SHAPECAST_INLINE static constexpr auto apply(const V&... x) -> decltype(simd::name(x...)) { \
      return simd::name(x...);                                                                  \
    }                                                                                           \
    template <simd::complex_value Z>                                                            \
    SHAPECAST_INLINE static constexpr auto apply(const Z& z) -> decltype(simd::name(z)) {       \
      return simd::name(z);                                                                     \
    }                                                                                           \
    template <other_value T, class... More>                                                     \
    static constexpr auto apply(const T& x, const More&... more)                                \
        -> settled<decltype(lookup::call_##name(x, more...)), T, T> {                           \
      return lookup::call_##name(x, more...);                                                   \
    }                                                                                           \
  };                                                                                            \
  SHAPECAST_CMATH_##operands(name, name##_op)                                                   \
  }

}  // namespace detail

#define SHAPECAST_TRANSCENDENTAL(name) \
  SHAPECAST_MATH_FUNCTION(name, 1, floating_function<cost::transcendental>, floating_value)
SHAPECAST_TRANSCENDENTAL(exp)
SHAPECAST_TRANSCENDENTAL(expm1)
SHAPECAST_TRANSCENDENTAL(log)
SHAPECAST_TRANSCENDENTAL(log1p)
SHAPECAST_TRANSCENDENTAL(log2)
SHAPECAST_TRANSCENDENTAL(log10)
SHAPECAST_TRANSCENDENTAL(sin)
SHAPECAST_TRANSCENDENTAL(cos)
SHAPECAST_TRANSCENDENTAL(tan)
SHAPECAST_TRANSCENDENTAL(asin)
SHAPECAST_TRANSCENDENTAL(acos)
SHAPECAST_TRANSCENDENTAL(atan)
SHAPECAST_TRANSCENDENTAL(sinh)
SHAPECAST_TRANSCENDENTAL(cosh)
SHAPECAST_TRANSCENDENTAL(tanh)
SHAPECAST_TRANSCENDENTAL(asinh)
SHAPECAST_TRANSCENDENTAL(acosh)
SHAPECAST_TRANSCENDENTAL(atanh)
SHAPECAST_TRANSCENDENTAL(erf)
SHAPECAST_TRANSCENDENTAL(erfc)
#undef SHAPECAST_TRANSCENDENTAL

SHAPECAST_MATH_FUNCTION(atan2, 2, floating_function<cost::transcendental>, floating_value)
SHAPECAST_MATH_FUNCTION(hypot, 2, floating_function<cost::transcendental>, floating_value)
SHAPECAST_MATH_FUNCTION(sqrt, 1, floating_function<cost::division>, floating_value)
SHAPECAST_MATH_FUNCTION(copysign, 2, floating_function<cost::cheap>, floating_value)
SHAPECAST_MATH_FUNCTION(signbit, 1, floating_function<cost::cheap>, floating_value)
SHAPECAST_MATH_FUNCTION(abs, 1, cheap_operation, builtin_value)
SHAPECAST_MATH_FUNCTION(floor, 1, cheap_operation, builtin_value)
SHAPECAST_MATH_FUNCTION(ceil, 1, cheap_operation, builtin_value)
SHAPECAST_MATH_FUNCTION(trunc, 1, cheap_operation, builtin_value)
/// Halves go to the even neighbour.
SHAPECAST_MATH_FUNCTION(round, 1, cheap_operation, builtin_value)
#undef SHAPECAST_MATH_FUNCTION

namespace detail {

struct rsqrt_op : floating_function<cost::division> {
  template <class V>
  SHAPECAST_INLINE static auto apply(const V& x) -> decltype(sqrt_op::apply(x)) {
    if constexpr (any_complex<V>) {
      return divide_op::apply(simd::constant<V>(1), sqrt_op::apply(x));
    } else {
      return simd::constant<V>(1) / sqrt_op::apply(x);
    }
  }
};

struct sign_op : cheap_operation {
  template <numeric_value V>
  SHAPECAST_INLINE static constexpr V apply(const V& x) {
    return simd::sign(x);
  }
  template <complex_number T>
  static T apply(const T& x) {
    return complex_math::sign(x);
  }
};

/// A part of a complex number. A real one is its own real part and conjugate.
#define SHAPECAST_COMPLEX_PART(name, of_real)                                \
  struct name##_op : cheap_operation {                                       \
    template <builtin_value V>                                               \
    SHAPECAST_INLINE static constexpr V apply([[maybe_unused]] const V& x) { \
      return of_real;                                                        \
    }                                                                        \
    template <complex_number T>                                              \
    static constexpr auto apply(const T& x) {                                \
      return std::name(x);                                                   \
    }                                                                        \
    template <simd::complex_pack_type Z>                                     \
    SHAPECAST_INLINE static auto apply(const Z& z) {                         \
      return simd::name(z);                                                  \
    }                                                                        \
  }
SHAPECAST_COMPLEX_PART(real, x);
SHAPECAST_COMPLEX_PART(imag, V{});
SHAPECAST_COMPLEX_PART(conj, x);
#undef SHAPECAST_COMPLEX_PART

/// A test of a real number. For a complex one, `combine` joins the answers for its parts.
#define SHAPECAST_CLASSIFIER(name, combine)                                                               \
  struct name##_op : cheap_operation {                                                                    \
    template <builtin_value V>                                                                            \
    SHAPECAST_INLINE static constexpr auto apply(const V& x) {                                            \
      return simd::name(x);                                                                               \
    }                                                                                                     \
    template <any_complex Z>                                                                              \
    SHAPECAST_INLINE static constexpr auto apply(const Z& z) -> decltype(simd::name(real_op::apply(z))) { \
      return simd::combine(simd::name(real_op::apply(z)), simd::name(imag_op::apply(z)));                 \
    }                                                                                                     \
  }
SHAPECAST_CLASSIFIER(isnan, bit_or);
SHAPECAST_CLASSIFIER(isinf, bit_or);
SHAPECAST_CLASSIFIER(isfinite, bit_and);
#undef SHAPECAST_CLASSIFIER

namespace lookup {
using std::pow;
template <class A, class B>
SHAPECAST_INLINE constexpr auto call_pow(const A& a, const B& b) -> decltype(pow(a, b)) {
  return pow(a, b);
}
}  // namespace lookup

/// SameExponent: every lane has the one exponent, so the usual ones can take a short cut.
template <bool SameExponent>
struct power_op : bool_as_int8 {
  static constexpr cost weight = cost::transcendental;

  template <numeric_value V>
  SHAPECAST_INLINE static constexpr V apply(const V& x, const V& y) {
    if constexpr (SameExponent) {
      const auto is = [&](simd::scalar_of<V> n)
                          SHAPECAST_LAMBDA_INLINE { return simd::all(simd::eq(y, simd::constant<V>(n))); };
      if (is(2)) return simd::mul(x, x);
      if (is(3)) return simd::mul(simd::mul(x, x), x);
      if constexpr (floating_value<V>) {
        if (is(0.5f)) return simd::sqrt(x);
        if (is(-1)) return simd::div(simd::constant<V>(1), x);
        if (is(1)) return x;
        if (is(0)) return simd::constant<V>(1);
      }
    }
    return simd::pow(x, y);
  }
  template <std::same_as<long double> T>
  static T apply(const T& x, const T& y) {
    return SameExponent && y == 0.5L ? std::sqrt(x) : std::pow(x, y);
  }
  template <class A, class B>
  requires(other_value<A> || other_value<B>) static constexpr auto apply(const A& a, const B& b)
      -> settled<decltype(lookup::call_pow(a, b)), A, B> {
    return lookup::call_pow(a, b);
  }
  template <any_complex Z>
  requires(SameExponent || !simd::pack_type<Z>) SHAPECAST_INLINE static constexpr Z apply(const Z& z, const Z& y) {
    const simd::scalar_of<Z> n = simd::first_lane(y);
    if (__builtin_expect(SameExponent && n.imag() == 0, true)) {
      if (__builtin_expect(n.real() == 2, true)) return simd::mul(z, z);  // else values wait in memory for a call
      if (n.real() == 1) return z;
      if (n.real() == -1) return complex_math::reciprocal(z);
      if (n.real() == 0.5f) return sqrt_op::apply(z);
    }
    if constexpr (simd::pack_type<Z>) {
      return complex_math::power(simd::opaque(z), n.real(), n.imag());  // a copy, so that z can stay in registers
    } else {
      return complex_math::power(z, n);
    }
  }
};

struct pow_op : power_op<false> {
  using builds_itself = void;

  template <class A, class B>
  SHAPECAST_INLINE static constexpr auto build(A&& x, B&& y) {
    if constexpr (!expression<B> && std::is_integral_v<operand_value<A>> &&
                  kind_of<operand_value<B>> == kind::signed_integer) {
      if (y < 0)
        raise<std::invalid_argument>("integers cannot be raised to a negative power: convert the base with astype");
    }
    return map_promoted(power_op<!expression<B>>{}, SHAPECAST_FWD(x), SHAPECAST_FWD(y));
  }
};

SHAPECAST_CMATH_2(pow, pow_op)
SHAPECAST_CMATH_1(isnan, isnan_op)
SHAPECAST_CMATH_1(isinf, isinf_op)
SHAPECAST_CMATH_1(isfinite, isfinite_op)
SHAPECAST_CMATH_1(real, real_op)
SHAPECAST_CMATH_1(imag, imag_op)
SHAPECAST_CMATH_1(conj, conj_op)

}  // namespace detail

inline constexpr elementwise<detail::rsqrt_op> rsqrt{};
inline constexpr elementwise<detail::sign_op> sign{};

}  // namespace shapecast
