// The 16-bit formats from their definitions, with no bit tricks.
#pragma once

#include <shapecast/shapecast.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

namespace formats {

template <class Half>
inline constexpr int fraction_bits = std::is_same_v<Half, shapecast::float16> ? 10 : 7;
template <class Half>
inline constexpr int bias = std::is_same_v<Half, shapecast::float16> ? 15 : 127;
template <class Half>
inline constexpr int infinite = (2 * bias<Half> + 1) << fraction_bits<Half>;

/// The size that a pattern without its sign stands for. Infinity's counts as the next power of two.
template <class Half>
double size_of(int bits) {
  constexpr int one = 1 << fraction_bits<Half>;
  const int exponent = bits / one;
  return std::ldexp(bits % one + (exponent > 0 ? one : 0), std::max(exponent, 1) - bias<Half> - fraction_bits<Half>);
}

template <class Half>
double decoded(int bits) {
  const int rest = bits % 0x8000;
  const double size = rest < infinite<Half> ? size_of<Half>(rest) : rest == infinite<Half> ? HUGE_VAL : std::nan("");
  return bits >= 0x8000 ? -size : size;
}

/// Equal with the same sign, or both NaN.
inline bool same(double a, double b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

/// Whether two runs of elements are the same, one by one.
template <class A, class B>
bool same_elements(const A& a, const B& b) {
  return std::cmp_equal(a.size(), b.size()) && std::equal(a.data(), a.data() + a.size(), b.data(), same);
}

}  // namespace formats
