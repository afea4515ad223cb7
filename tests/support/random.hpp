// Seeded random shapes, layouts and values. A seed gives the same case with every standard library.
#pragma once

#include <cstdint>
#include <memory>

#include "support/reference.hpp"

namespace reference {

class generator {
 public:
  explicit generator(int seed) : state_(static_cast<std::uint64_t>(seed)) {}

  /// Both ends are included.
  index_t between(index_t low, index_t high) {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;  // SplitMix64
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return low + static_cast<index_t>((bits ^ bits >> 31) % static_cast<std::uint64_t>(high - low + 1));
  }
  bool one_in(index_t n) { return between(1, n) == 1; }
  index_t pick(std::initializer_list<index_t> choices) { return choices.begin()[between(0, std::ssize(choices) - 1)]; }

  /// 0 to count - 1, in any order.
  indices permutation(std::size_t count) {
    indices order(count);
    for (std::size_t i = 0; i < count; ++i) {
      order[i] = static_cast<index_t>(i);
      std::swap(order[i], order.data()[between(0, order[i])]);
    }
    return order;
  }

  /// At most `budget` elements. Extents favour short axes and the edges of SIMD packs, and are now and then zero.
  indices shape(index_t max_rank = 5, index_t budget = 3000, index_t min_rank = 0) {
    const indices order = permutation(static_cast<std::size_t>(between(min_rank, max_rank)));
    indices extents(order.size());
    for (const index_t axis : order) {
      const index_t wanted = one_in(2)   ? between(1, 5)
                             : one_in(4) ? between(1, budget)
                                         : pick({8, 16, 32, 64, 128}) + between(-1, 1);
      budget /= extents.data()[axis] = std::min(wanted, budget);
    }
    if (!order.empty() && one_in(40)) extents.data()[order[0]] = 0;
    return extents;
  }

  /// A shape that broadcasts to `full`.
  indices operand_of(indices full) {
    if (one_in(3)) return full;
    if (one_in(3)) full.erase(full.begin(), full.begin() + between(0, std::ssize(full)));
    for (index_t& extent : full) extent = one_in(3) ? 1 : extent;
    return full;
  }

  /// Strides that reach no element twice: row-major, or any mix of transposed, stepped, padded and reversed.
  indices strides(const indices& extents) {
    const bool plain = one_in(4);
    indices order = permutation(extents.size());
    if (plain || one_in(2)) std::sort(order.rbegin(), order.rend());
    indices result(extents.size());
    index_t step = !plain && one_in(3) ? between(2, 5) : 1;
    for (const index_t axis : order) {
      result.data()[axis] = !plain && one_in(4) ? -step : step;
      step = step * std::max<index_t>(extents.data()[axis], 1) + (!plain && one_in(4) ? between(1, 3) : 0);
    }
    return result;
  }

  /// A small whole number, so that sums and products are exact however they are fused or ordered.
  template <class T>
  T value() {
    if constexpr (std::is_same_v<T, bool>) {
      return one_in(2);
    } else if constexpr (requires(T x) { x.imag(); }) {
      return {value<typename T::value_type>(), value<typename T::value_type>()};
    } else {
      return static_cast<T>(between(std::is_unsigned_v<T> ? 0 : -50, 50));
    }
  }

  template <class T>
  array<T> values(const indices& extents) {
    array<T> result(extents);
    for (T& element : result.values) element = value<T>();
    return result;
  }

  /// Fills a tensor.
  template <class Tensor>
  void fill(Tensor& tensor) {
    for (auto& element : tensor) element = value<sc::value_of<Tensor>>();
  }

 private:
  std::uint64_t state_;
};

/// How far strides reach below and above the first element.
inline std::pair<index_t, index_t> reach_of(const indices& shape, const indices& strides) {
  std::pair<index_t, index_t> reach;
  for (std::size_t axis = 0; axis < shape.size() && size_of(shape) > 0; ++axis)
    (strides[axis] < 0 ? reach.first : reach.second) += (shape[axis] - 1) * std::abs(strides[axis]);
  return reach;
}

/// Random values in a random layout. The heap block ends at the last element, so a sanitiser sees any overrun.
template <class T>
class sample {
 public:
  /// With `misalign`, the elements may start at any byte: do not take references to them.
  sample(generator& random, const indices& shape, bool misalign = false)
      : values(random.values<T>(shape)), strides(random.strides(shape)) {
    const auto [below, above] = reach_of(shape, strides);
    const index_t shift = misalign && random.one_in(3) ? random.between(1, 15) : random.between(0, 3) * element_size;
    bytes_.assign(static_cast<std::size_t>(shift + (below + above + 1) * element_size), filler);
    first_ = shift + below * element_size;
    for_each_index(shape,
                   [&](const indices& index) { std::memcpy(&bytes_[offset(index)], &values[index], sizeof(T)); });
  }

  sc::strided_view<T> view() {
    return {reinterpret_cast<T*>(bytes_.data() + first_), sc::any_shape(values.shape), strides};
  }

  /// Whether the bytes between and before the elements are as they were.
  bool gaps_are_intact() const {
    std::vector<unsigned char> rest = bytes_;
    for_each_index(values.shape, [&](const indices& index) { std::memset(&rest[offset(index)], filler, sizeof(T)); });
    return rest == std::vector<unsigned char>(rest.size(), filler);
  }

  array<T> values;  // as they were at first
  indices strides;

 private:
  static constexpr unsigned char filler = 0xa5;
  static constexpr index_t element_size = sizeof(T);

  std::size_t offset(const indices& index) const {
    return static_cast<std::size_t>(first_ + offset_of(index, strides) * element_size);
  }

  std::vector<unsigned char> bytes_;
  index_t first_;
};

}  // namespace reference
