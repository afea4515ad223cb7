// Runs an operation on packs and on scalars. The checks take function pointers, so each compiles once per type.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <memory>
#include <random>
#include <vector>

#include "shapecast/simd/simd.hpp"
#include "support/catch.hpp"

namespace simd_test {

namespace simd = shapecast::detail::simd;

/// Every layout's size divides this.
inline constexpr std::size_t block = 192;

template <int LaneBytes, int Count = 1>
using wide = simd::abi<simd::register_bytes / LaneBytes, LaneBytes, Count>;

template <int LaneBytes, int Count = 1>
using narrow = simd::abi<16 / LaneBytes, LaneBytes, Count>;

template <class T>
using limits = std::numeric_limits<T>;

template <class T>
bool same_bits(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(a) && std::isnan(b)) return true;
  }
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the bits are the point
  return std::memcmp(&a, &b, sizeof(T)) == 0;
}

/// Values at which rules change.
template <class T>
std::vector<T> edges() {
  std::vector<T> result{limits<T>::max(), limits<T>::lowest()};
  if constexpr (std::is_floating_point_v<T>) {
    result.push_back(limits<T>::quiet_NaN());
    for (T x : {T(0),
                T(0.1),
                std::nextafter(T(0.5), T(0)),
                T(0.5),
                T(1),
                T(1.5),
                T(2),
                T(2.5),
                T(3),
                T(300.75),
                T(0x1p23 - 0.5),
                T(0x1p23 + 1),
                T(0x1p31),
                T(3e9 + 0.5),
                T(0x1p32),
                T(0x1p52 + 1),
                T(0x1p63),
                T(1e19),
                T(0x1p64),
                limits<T>::min(),
                limits<T>::denorm_min(),
                limits<T>::infinity()}) {
      result.insert(result.end(), {x, -x});
    }
  } else {
    for (int x : {0, 1, -1, 2, -2, 3, 5, -5, 7, -7, 8, 15, 16, 31, 32, 40, 63, 64, 200})
      result.push_back(static_cast<T>(x));
  }
  return result;
}

/// Any bit pattern, or a small value.
template <class T>
T draw(std::mt19937_64& random) {
  const std::uint64_t bits = random();
  if constexpr (std::is_same_v<T, bool>) {
    return bits % 2;
  } else {
    if (random() % 2) return static_cast<T>(static_cast<T>(static_cast<int>(bits % 201) - 100) / T{3});
    T x;
    std::memcpy(&x, &bits, sizeof x);
    return x;
  }
}

/// Every pair of edge values, then random pairs.
template <class T>
struct operands {
  static constexpr std::size_t size = 16 * block;
  T a[size], b[size];

  operands() {
    std::mt19937_64 random(1);
    const std::vector<T> values = edges<T>();
    const std::size_t n = values.size();
    for (std::size_t i = 0; i < size; ++i) {
      a[i] = i < n * n ? values[i % n] : draw<T>(random);
      b[i] = i < n * n ? values[i / n] : draw<T>(random);
    }
  }
};

template <class T, class R>
struct operation {
  void (*on_packs)(R*, const T*, const T*);
  R (*on_scalars)(T, T);
  std::size_t step;

  void run(R* out, const T* a, const T* b, std::size_t size) const {
    for (std::size_t i = 0; i < size; i += step) on_packs(out + i, a + i, b + i);
  }
};

template <class Abi, class T, class F>
auto operation_of(F) {
  using R = decltype(F{}(T{}, T{}));
  return operation<T, R>{
      [](R* out, const T* a, const T* b) { simd::store(out, F{}(simd::load<Abi>(a), simd::load<Abi>(b))); },
      [](T a, T b) { return F{}(a, b); }, Abi::size};
}

[[gnu::noinline]] inline void report(const char* name, std::size_t size, bool ok, long double a, long double b,
                                     long double from_pack, long double from_scalar, long double expected) {
  CAPTURE(name, size, a, b, from_pack, from_scalar, expected);
  CHECK(ok);
}

/// Both forms must give the bits of `reference`.
template <class T, class R>
[[gnu::noinline]] void check_exact(const char* name, operation<T, R> op, std::type_identity_t<R (*)(T, T)> reference) {
  static const operands<T> in;
  R out[in.size];
  op.run(out, in.a, in.b, in.size);
  for (std::size_t i = 0; i < in.size; ++i) {
    const R expected = reference(in.a[i], in.b[i]), scalar = op.on_scalars(in.a[i], in.b[i]);
    const bool ok = same_bits(out[i], expected) && same_bits(scalar, expected);
    if (!ok || i + 1 == in.size) return report(name, sizeof(T), ok, in.a[i], in.b[i], out[i], scalar, expected);
  }
}

}  // namespace simd_test

/// `expression` and `reference` are written in terms of a and b, of element type T.
#define SIMD_OPERATION(Abi, expression) \
  operation_of<Abi, T>([]([[maybe_unused]] const auto& a, [[maybe_unused]] const auto& b) { return expression; })
#define CHECK_EXACT(Abi, expression, reference)             \
  check_exact(#expression, SIMD_OPERATION(Abi, expression), \
              []([[maybe_unused]] T a, [[maybe_unused]] T b) { return static_cast<decltype(expression)>(reference); })
