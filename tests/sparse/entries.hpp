// The entry type of the tests, and random tensors of it.
#pragma once

#include <cstdint>
#include <random>
#include <shapecast/shapecast.hpp>
#include <span>
#include <vector>

namespace sparse_test {

namespace sc = shapecast;

/// Integers modulo 2^32, which watch what is done to them. It has no `==`, and its default value is not zero. Like a
/// symbolic type, it is not trivially copyable.
struct watched {
  watched() = default;
  watched(int given) : value(static_cast<std::uint32_t>(given)) {}
  watched(const watched& other) : value(other.value) {}
  watched& operator=(const watched&) = default;

  friend watched operator*(watched a, const watched& b) {
    ++products;
    zero_products += a.value == 0 || b.value == 0 ? 1 : 0;
    a.value *= b.value;
    return a;
  }
  friend watched operator+(watched a, const watched& b) {
    ++chained_additions;
    a.value += b.value;
    return a;
  }

  static inline sc::index_t products = 0;
  static inline sc::index_t zero_products = 0;
  static inline sc::index_t chained_additions = 0;
  std::uint32_t value = 99;
};

}  // namespace sparse_test

template <>
struct shapecast::ring_traits<sparse_test::watched> {
  using watched = sparse_test::watched;
  static watched zero() { return 0; }
  static bool is_zero(const watched& x) { return x.value == 0; }
  static watched sum(std::span<const watched> terms) {
    watched total = 0;
    for (const watched& term : terms) total.value += term.value;
    return total;
  }
};

namespace sparse_test {

/// About half the entries are zero, and the rest are small integers.
template <class T>
sc::sparse_tensor<T> random_sparse(const sc::any_shape& shape, std::mt19937& random) {
  sc::tensor<T> dense(shape);
  for (T& x : dense) x = random() % 2 == 0 ? 0 : static_cast<int>(random() % 7) - 3;
  return sc::to_sparse(dense);
}

template <class E>
std::vector<double> numbers(const E& e) {
  const auto dense = sc::to_dense(e);
  return {dense.begin(), dense.end()};
}

inline std::vector<std::uint32_t> residues(const sc::sparse_tensor<watched>& t) {
  std::vector<std::uint32_t> made;
  for (const watched& x : sc::to_dense(t)) made.push_back(x.value);
  return made;
}

}  // namespace sparse_test
