// A naive array that works index by index, as the oracle for the library. It shares none of the library's loops.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>
#include <shapecast/core.hpp>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/indices.hpp"

namespace sc = shapecast;

namespace reference {

using sc::index_t;

template <sc::shape_type S>
indices extents_of(const S& shape) {
  const auto& extents = shape.extents();
  return {extents.begin(), extents.end()};
}

inline std::string text_of(const indices& values) {
  std::string text = "(";
  for (const index_t value : values) text.append(text.size() > 1 ? ", " : "").append(std::to_string(value));
  return text + ")";
}

/// NumPy's rule. Throws std::domain_error, which the library never does, if the shapes do not fit.
inline indices broadcast(indices a, indices b) {
  if (a.size() < b.size()) a.swap(b);
  for (std::size_t k = 1; k <= b.size(); ++k) {
    index_t& own = a[a.size() - k];
    const index_t other = b[b.size() - k];
    if (own != other && own != 1 && other != 1) throw std::domain_error("the shapes do not broadcast");
    if (own == 1) own = other;
  }
  return a;
}

template <class T>
struct array {
  explicit array(const indices& extents = {}) : shape(extents), values(static_cast<std::size_t>(size_of(extents))) {}

  T& operator[](const indices& index) { return values[position_of(index, shape)]; }
  const T& operator[](const indices& index) const { return values[position_of(index, shape)]; }

  indices shape;
  std::conditional_t<std::is_same_v<T, bool>, std::deque<T>, std::vector<T>> values;  // row-major
};

template <class T>
array<T> read_memory(const T* data, const indices& shape, const indices& strides) {
  array<T> result(shape);
  auto out = result.values.begin();
  for_each_index(shape, [&](const indices& index) {
    const T* from = data + offset_of(index, strides);
    if constexpr (std::is_trivially_copyable_v<T>) {
      std::memcpy(static_cast<void*>(&*out++), static_cast<const void*>(from), sizeof(T));  // it may be misaligned
    } else {
      *out++ = *from;
    }
  });
  return result;
}

/// A copy of the elements of a tensor or view. A lazy expression is evaluated first.
template <sc::expression E>
array<sc::value_of<E>> read(const E& e) {
  if constexpr (requires { e.strides(); }) {
    const auto& strides = e.strides();
    return read_memory<sc::value_of<E>>(e.data(), extents_of(e.shape()), {strides.begin(), strides.end()});
  } else {
    return reference::read(sc::eval(e));
  }
}

/// `f` of each element of the broadcast operands.
template <class F, class... T>
auto map(F f, const array<T>&... operands) {
  indices shape;
  ((shape = broadcast(shape, operands.shape)), ...);
  array<std::invoke_result_t<F, const T&...>> result(shape);
  auto out = result.values.begin();
  for_each_index(shape, [&](const indices& index) { *out++ = f(operands[index]...); });
  return result;
}

template <class T>
array<T> broadcast_to(const array<T>& from, const indices& shape) {
  array<T> result(shape);
  for_each_index(shape, [&](const indices& index) { result[index] = from[index]; });
  return result;
}

/// Equal, both NaN, or within a tolerance that is relative above 1 and absolute below.
template <class T>
bool is_close(const T& actual, const T& expected, double tolerance) {
  if (actual == expected) return true;
  if constexpr (std::is_floating_point_v<T> || requires { actual.imag(); }) {
    if (expected != expected) return actual != actual;
    const auto scale = static_cast<double>(std::abs(expected));
    return std::isfinite(scale) && static_cast<double>(std::abs(actual - expected)) <= tolerance * std::max(scale, 1.0);
  } else {
    return false;
  }
}

/// The first difference in words, or "" if there is none. Use it as `CHECK(difference(a, b) == "")`.
template <class T>
[[gnu::noinline]] std::string difference(const array<T>& actual, const array<T>& expected, double tolerance = 0) {
  if (actual.shape != expected.shape) return "shape " + text_of(actual.shape) + ", not " + text_of(expected.shape);
  for (std::size_t i = 0; i < actual.values.size(); ++i) {
    if (is_close<T>(actual.values[i], expected.values[i], tolerance)) continue;
    std::ostringstream text;
    text.precision(17);
    text << "element " << i << " of " << text_of(actual.shape);
    if constexpr (requires { text << +actual.values[i]; })
      text << " is " << +actual.values[i] << ", not " << +expected.values[i];
    return text.str();
  }
  return "";
}

template <sc::expression E>
std::string difference(const E& actual, const array<sc::value_of<E>>& expected, double tolerance = 0) {
  return difference(reference::read(actual), expected, tolerance);
}

template <class T>
[[gnu::noinline]] void check_list(int line, array<T> actual, std::initializer_list<T> values, double tolerance) {
  array<T> expected({static_cast<index_t>(values.size())});
  std::copy(values.begin(), values.end(), expected.values.begin());
  actual.shape = {size_of(actual.shape)};
  INFO("from line " << line);
  CHECK(difference(actual, expected, tolerance) == "");
}

/// Checks that an expression has elements of type T, with these values in row-major order.
template <class T, sc::expression E>
[[gnu::noinline]] void check_values(const E& actual, std::initializer_list<std::type_identity_t<T>> values,
                                    double tolerance = 0, int line = __builtin_LINE()) {
  static_assert(std::is_same_v<sc::value_of<E>, T>);
  check_list<T>(line, reference::read(actual), values, tolerance);
}

}  // namespace reference
