// What sparse tensors need of their entries, and the counted arithmetic on them.
#pragma once

#include <span>
#include <vector>

#include "shapecast/ops/arithmetic.hpp"
#include "shapecast/sparse/counter.hpp"

namespace shapecast {

/// Specialise it where `T{}` is not zero, or `==` is missing or slow. A specialisation may add
/// `static T sum(std::span<const T>)`, which is given two or more values, and `static T one()`.
template <class T>
struct ring_traits {
  static T zero() { return T{}; }
  static bool is_zero(const T& x) requires requires { static_cast<bool>(x == x); }
  { return static_cast<bool>(x == T{}); }
};

/// A type with `+`, `*` and ring_traits. `bool` is no ring.
template <class T>
concept ring = element<T> && !std::is_const_v<T> && !std::is_same_v<T, bool> && requires(const T& x) {
  { ring_traits<T>::zero() } -> std::convertible_to<T>;
  { ring_traits<T>::is_zero(x) } -> std::convertible_to<bool>;
  { x + x } -> std::convertible_to<T>;
  { x* x } -> std::convertible_to<T>;
};

/// A ring whose 1 is `ring_traits<T>::one()` or `T(1)`.
template <class T>
concept ring_with_one = ring<T> &&(std::is_constructible_v<T, int> || requires { ring_traits<T>::one(); });

namespace detail {

template <ring_with_one T>
T ring_one() {
  if constexpr (requires { ring_traits<T>::one(); }) {
    return ring_traits<T>::one();
  } else {
    return T(1);
  }
}

template <class T>
T ring_product(const T& a, const T& b) {
  ++sparse_work.multiplications;
  return multiply_op::apply(a, b);
}

/// The sum of one or more values, which it uses up.
template <class T>
T ring_sum(std::vector<T>& values) {
  if (values.size() == 1) return std::move(values[0]);
  ++sparse_work.sums;
  sparse_work.additions += static_cast<index_t>(values.size()) - 1;
  if constexpr (requires { ring_traits<T>::sum(std::span<const T>(values)); }) {
    return ring_traits<T>::sum(std::span<const T>(values));
  } else {
    // In pairs: a chain would copy a growing symbolic sum at every link, and round floats worse.
    for (std::size_t gap = 1; gap < values.size(); gap *= 2) {
      for (std::size_t i = 0; i + gap < values.size(); i += 2 * gap)
        values[i] = add_op::apply(values[i], values[i + gap]);
    }
    return std::move(values[0]);
  }
}

}  // namespace detail
}  // namespace shapecast
