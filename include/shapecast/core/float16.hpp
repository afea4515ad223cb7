// The two 16-bit floats. They only store: arithmetic on them is float's.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

namespace shapecast {

// may_alias, as other libraries read the same memory as 16-bit types of their own.
class [[gnu::may_alias]] float16;
class [[gnu::may_alias]] bfloat16;

namespace detail {

template <class T>
concept half_float = std::is_same_v<T, float16> || std::is_same_v<T, bfloat16>;

template <class T>
concept built_in_number = std::is_arithmetic_v<T>;

constexpr std::uint32_t float_bits(float x) { return __builtin_bit_cast(std::uint32_t, x); }
constexpr float float_of_bits(std::uint32_t bits) { return __builtin_bit_cast(float, bits); }

/// A float that rounds to 16 bits as x does. An inexact one is made odd, so that it is never taken for a tie.
template <built_in_number T>
constexpr float round_to_odd(T x) {
  if constexpr (std::is_same_v<T, float> || sizeof(T) <= 2) {
    return static_cast<float>(x);
  } else if constexpr (std::is_integral_v<T>) {
    constexpr T low = 0x7ff;  // the bits that a double may lack
    const auto near = static_cast<double>(x);
    const bool is_exact = near > -0x1p53 && near < 0x1p53;
    return round_to_odd(is_exact || (x & low) == 0 ? near : static_cast<double>((x & ~low) | (low + 1)));
  } else {
    const auto near = static_cast<float>(x);
    const auto back = static_cast<T>(near);
    if (!(back < x || back > x)) return near;
    return float_of_bits((float_bits(near) - ((back > x) == (x > 0) ? 1u : 0u)) | 1u);
  }
}

/// What the two types share. Self gives the format, as `narrow` and `widen`.
template <class Self>
class [[gnu::may_alias]] half_base {
 public:
  half_base() = default;
  /// Rounds once, to nearest even.
  template <built_in_number T>
  constexpr half_base(T x) noexcept : bits_(Self::narrow(float_bits(round_to_odd(x)))) {}
  template <half_float Other>
  requires(!std::is_same_v<Other, Self>) constexpr explicit half_base(Other x) noexcept
      : half_base(static_cast<float>(x)) {}

  constexpr operator float() const noexcept { return float_of_bits(Self::widen(bits_)); }

  constexpr std::uint16_t bits() const noexcept { return bits_; }
  static constexpr Self from_bits(std::uint16_t bits) noexcept {
    Self result{};
    result.bits_ = bits;
    return result;
  }

  constexpr Self operator-() const noexcept { return from_bits(static_cast<std::uint16_t>(bits_ ^ 0x8000u)); }
  constexpr Self& operator+=(float x) noexcept { return static_cast<Self&>(*this) = Self(float{*this} + x); }
  constexpr Self& operator-=(float x) noexcept { return static_cast<Self&>(*this) = Self(float{*this} - x); }
  constexpr Self& operator*=(float x) noexcept { return static_cast<Self&>(*this) = Self(float{*this} * x); }
  constexpr Self& operator/=(float x) noexcept { return static_cast<Self&>(*this) = Self(float{*this} / x); }

 private:
  std::uint16_t bits_;
};

}  // namespace detail

/// IEEE 754 binary16, NumPy's float16: 11 significant bits, and finite up to 65,504.
class [[gnu::may_alias]] float16 : public detail::half_base<float16> {
 public:
  using half_base::half_base;

 private:
  friend half_base;

  // A NaN keeps the top of its payload and becomes quiet, as it does in hardware.
  static constexpr std::uint16_t narrow(std::uint32_t x) {
    const std::uint32_t size = x & 0x7fffffffu;
    const std::uint32_t rounded = size > 0x7f800000u    ? 0x7e00u | (size >> 13 & 0x3ffu)
                                  : size >= 0x47800000u ? 0x7c00u
                                  : size >= 0x38800000u
                                      ? (size - 0x38000000u + 0xfffu + (size >> 13 & 1u)) >> 13
                                      // Floats near a half are as far apart as subnormals.
                                      : detail::float_bits(detail::float_of_bits(size) + 0.5f) - 0x3f000000u;
    return static_cast<std::uint16_t>((x >> 16 & 0x8000u) | rounded);
  }
  static constexpr std::uint32_t widen(std::uint32_t x) {
    const std::uint32_t size = x & 0x7fffu;
    return (x & 0x8000u) << 16 | (size > 0x7c00u    ? 0x7fc00000u | size << 13
                                  : size == 0x7c00u ? 0x7f800000u
                                  : size >= 0x400u  ? (size << 13) + 0x38000000u
                                                    : detail::float_bits(static_cast<float>(size) * 0x1p-24f));
  }
};

/// The upper half of a float: its range, with 8 significant bits.
class [[gnu::may_alias]] bfloat16 : public detail::half_base<bfloat16> {
 public:
  using half_base::half_base;

 private:
  friend half_base;

  static constexpr std::uint16_t narrow(std::uint32_t x) {
    const bool is_nan = (x & 0x7fffffffu) > 0x7f800000u;
    return static_cast<std::uint16_t>((is_nan ? x | 0x400000u : x + 0x7fffu + (x >> 16 & 1u)) >> 16);
  }
  static constexpr std::uint32_t widen(std::uint32_t x) { return x << 16; }
};

namespace detail {

/// The type in which a T is computed and accumulated.
template <class T>
using computed_t = std::conditional_t<half_float<T>, float, T>;

template <class T, int Digits>
struct half_limits : std::numeric_limits<float> {
 private:
  static constexpr int fraction = Digits - 1, bias = (1 << (15 - Digits)) - 1, infinite = (2 * bias + 1) << fraction;
  static constexpr T of(int bits) { return T::from_bits(static_cast<std::uint16_t>(bits)); }

 public:
  static constexpr bool is_iec559 = std::is_same_v<T, float16>;
  static constexpr int digits = Digits, digits10 = fraction * 301 / 1000, max_digits10 = Digits * 301 / 1000 + 2;
  static constexpr int min_exponent = 2 - bias, min_exponent10 = (1 - bias) * 301 / 1000;
  static constexpr int max_exponent = bias + 1, max_exponent10 = max_exponent * 301 / 1000;

  static constexpr T min() noexcept { return of(1 << fraction); }
  static constexpr T max() noexcept { return of(infinite - 1); }
  static constexpr T lowest() noexcept { return -max(); }
  static constexpr T epsilon() noexcept { return of((bias - fraction) << fraction); }
  static constexpr T round_error() noexcept { return of((bias - 1) << fraction); }
  static constexpr T infinity() noexcept { return of(infinite); }
  static constexpr T quiet_NaN() noexcept { return of(infinite | 1 << (fraction - 1)); }
  static constexpr T signaling_NaN() noexcept { return of(infinite | 1 << (fraction - 2)); }
  static constexpr T denorm_min() noexcept { return of(1); }
};

}  // namespace detail
}  // namespace shapecast

template <>
struct std::numeric_limits<shapecast::float16> : shapecast::detail::half_limits<shapecast::float16, 11> {};
template <>
struct std::numeric_limits<shapecast::bfloat16> : shapecast::detail::half_limits<shapecast::bfloat16, 8> {};
