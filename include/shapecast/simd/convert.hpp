// Conversions between element types, as NumPy's astype.
#pragma once

#include "shapecast/simd/compare.hpp"
#include "shapecast/simd/half.hpp"
#include "shapecast/simd/load.hpp"
#include "shapecast/simd/resize.hpp"
#include "shapecast/simd/sign.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {
namespace simd {

/// A plain conversion between numbers. A float must fit the integer that it becomes.
template <class To, packable T>
SHAPECAST_INLINE constexpr To cast(T a) {
  return static_cast<To>(a);
}

template <class To, class T, class A, int... K>
SHAPECAST_INLINE pack<To, A> cast(const indexed<T, A, K...>& a) {
  if constexpr (packable_float<T> || packable_float<To>) {
    return {{native::convert<lane_t<To>, A::lanes>(a.reg[K])...}};
  } else {
    return {{native::resize<lane_t<To>, A::lanes>(a.reg[K])...}};
  }
}

/// Truncates to int32, or to int64 for a 64-bit To, and wraps that to To. NaN, and whatever fits neither that integer
/// nor To, counts as that integer's lowest value, as in x86's own conversion.
template <class To, floating_value V>
SHAPECAST_INLINE constexpr like<To, V> truncate_to(const V& a) {
  using Int = signed_t<(sizeof(To) == 8 ? 8 : 4)>;
  const V limit = constant<V>(sizeof(To) == 8 ? 0x1p63f : 0x1p31f);
  if constexpr (std::is_unsigned_v<To> && sizeof(To) >= 4) {
    const auto upper_half = bit_and(ge(a, limit), lt(a, limit + limit));
    const auto low_bits = truncate_to<Int>(a - keep(upper_half, limit));
    return cast<To>(bit_or(low_bits, keep(upper_half, constant<like<Int, V>>(std::numeric_limits<Int>::min()))));
  } else {
    return cast<To>(cast<Int>(select(lt(abs(a), limit), a, -limit)));
  }
}

template <packable To, packable_value V>
SHAPECAST_INLINE constexpr like<To, V> convert(const V& a);

/// From or to a 16-bit float, by way of a float that loses nothing of the result.
template <class To, packable T>
SHAPECAST_INLINE constexpr To convert_half(T a) {
  if constexpr (half_float<T>) {
    return convert<To>(static_cast<float>(a));
  } else {
    return To(a);
  }
}

template <class To, class T, class A, int... K>
SHAPECAST_INLINE pack<To, A> convert_half(const indexed<T, A, K...>& a) {
  if constexpr (A::lane_bytes < 4) {
    return repack<A>(convert<To>(repack<widened_abi<float, A>>(a)));
  } else if constexpr (half_float<T>) {
    return convert<To>(pack<float, A>{{native::widen_half<T, A::lanes>(a.reg[K])...}});
  } else if constexpr (std::is_same_v<T, float>) {
#ifdef __AVX2__
    if constexpr (std::is_same_v<To, bfloat16> && A::lanes == 8 && A::count % 2 == 0) {
      pack<To, A> out;
      if (((K % 2 != 0 || native::narrow_pair(a.reg[K], a.reg[K | 1], out.reg[K], out.reg[K | 1])) && ...)) return out;
    }
#endif
    return {{native::narrow_half<To, A::lanes>(a.reg[K])...}};
  } else if constexpr (std::is_same_v<T, double>) {
    // As round_to_odd does.
    const auto near = cast<float>(a);
    const auto size = abs(a), back = abs(cast<double>(near));
    const auto up = convert<std::uint32_t>(gt(back, size)), down = convert<std::uint32_t>(lt(back, size));
    const auto bits = reinterpret<std::uint32_t>(near);
    return convert<To>(
        reinterpret<float>(pack<std::uint32_t, A>{{((bits.reg[K] - up.reg[K]) | up.reg[K] | down.reg[K])...}}));
  } else if constexpr (sizeof(T) <= 2 || std::is_same_v<To, float16>) {
    return convert<To>(convert<float>(a));  // exact, or too big either way
  } else {
    T from[A::size];
    To to[A::size];
    store(from, a);
    for (int i = 0; i < A::size; ++i) to[i] = To(from[i]);
    return load<A>(to);
  }
}

template <packable To, packable_value V>
SHAPECAST_INLINE constexpr like<To, V> convert(const V& a) {
  using From = scalar_of<V>;
  if constexpr (std::is_same_v<To, From>) {
    return a;
  } else if constexpr (half_float<To> || half_float<From>) {
    return convert_half<To>(a);
  } else if constexpr (mask_value<To>) {
    return ne(a, V{});
  } else if constexpr (mask_value<From>) {
    return keep(a, constant<like<To, V>>(1));
  } else if constexpr (packable_float<From> && packable_integer<To>) {
    return truncate_to<To>(a);
  } else if constexpr (packable_float<To> && sizeof(From) < 4) {
    return cast<To>(cast<std::int32_t>(a));
  } else {
    return cast<To>(a);
  }
}

}  // namespace simd
}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
