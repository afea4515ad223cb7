// The views, index by index, on the reference array. Axes count from the start.
#pragma once

#include <numeric>

#include "support/random.hpp"

namespace naive {

using namespace reference;
using ints = array<int>;
using sc::any_shape;
using sc::dyn;
using sc::none;
using sc::shape;
using sc::tensor;

inline index_t& at(indices& values, index_t i) { return values.data()[i]; }
inline index_t at(const indices& values, index_t i) { return values.data()[i]; }

template <class F>
ints build(const indices& extents, F element) {
  ints result(extents);
  auto out = result.values.begin();
  indices own;
  for_each_index(extents, [&](const indices& index) { *out++ = element(own = index); });
  return result;
}

/// 0, 1, 2, ...: each value is its own position.
inline ints counting(const indices& extents) {
  ints result(extents);
  std::iota(result.values.begin(), result.values.end(), 0);
  return result;
}

inline ints reshaped(ints a, const indices& extents) {
  if (size_of(extents) != size_of(a.shape)) throw std::domain_error("the sizes differ");
  a.shape = extents;
  return a;
}

inline ints unsqueezed(ints a, index_t axis) {
  a.shape.insert(a.shape.begin() + axis, 1);
  return a;
}

inline ints permuted(const ints& a, const indices& order) {
  indices extents;
  for (const index_t axis : order) extents.push_back(at(a.shape, axis));
  indices from(order.size());
  return build(extents, [&](const indices& index) {
    for (std::size_t i = 0; i < order.size(); ++i) at(from, order[i]) = index[i];
    return a[from];
  });
}

/// The elements at `positions` along an axis; `fill` where a position is -1.
inline ints picked(const ints& a, index_t axis, const indices& positions, int fill = 0) {
  indices extents = a.shape;
  at(extents, axis) = std::ssize(positions);
  return build(extents, [&](indices& index) {
    at(index, axis) = at(positions, at(index, axis));
    return at(index, axis) < 0 ? fill : a[index];
  });
}

inline ints indexed(const ints& a, index_t axis, index_t index) {
  ints result = picked(a, axis, {index < 0 ? index + at(a.shape, axis) : index});
  result.shape.erase(result.shape.begin() + axis);
  return result;
}

struct bounds {
  index_t start = none, stop = none, step = 1;

  auto range() const { return sc::range(start, stop, step); }

  /// Python's `list(range(n))[start:stop:step]`, by testing each position.
  indices positions(index_t n) const {
    const auto place = [&](index_t bound, index_t missing) {
      return bound == none ? missing : bound < 0 ? bound + n : bound;
    };
    const index_t first = place(start, step > 0 ? 0 : n);
    const index_t last = place(stop, step > 0 ? n : -1);
    indices between;
    for (index_t i = 0; i < n; ++i) {
      if (step > 0 && i >= first && i < last) between.push_back(i);
      if (step < 0 && n - 1 - i <= first && n - 1 - i > last) between.push_back(n - 1 - i);
    }
    indices kept;
    for (index_t i = 0; i < std::ssize(between); ++i) {
      if (i % step == 0) kept.push_back(at(between, i));
    }
    return kept;
  }
};

inline ints sliced(const ints& a, index_t axis, bounds b) { return picked(a, axis, b.positions(at(a.shape, axis))); }
inline ints flipped(const ints& a, index_t axis) { return sliced(a, axis, {none, none, -1}); }

/// Mostly long ranges, so that a chain of them leaves something.
inline bounds random_bounds(generator& random, index_t n) {
  if (random.one_in(12)) return {random.between(-n - 2, n + 2), random.between(-n - 2, n + 2), random.pick({1, -1, 7})};
  const index_t step = random.pick({1, 1, 1, 1, -1, -1, 2, -3});
  const index_t low = random.one_in(2) ? none : random.between(0, n / 4);
  const index_t high = random.one_in(2) ? none : n - random.between(0, n / 4);
  return step > 0 ? bounds{low, high, step} : bounds{high, n > 1 ? low : none, step};
}

inline ints diagonal_of(const ints& a, index_t offset, index_t rows, index_t columns) {
  indices order;
  for (index_t axis = 0; axis < std::ssize(a.shape); ++axis) {
    if (axis != rows && axis != columns) order.push_back(axis);
  }
  order.insert(order.end(), {rows, columns});
  const ints moved = permuted(a, order);
  indices on_it;
  for (index_t i = 0; i < at(a.shape, rows); ++i) {
    if (i + offset >= 0 && i + offset < at(a.shape, columns)) on_it.push_back(i);
  }
  indices extents(moved.shape.begin(), moved.shape.end() - 1);
  extents.back() = std::ssize(on_it);
  return build(extents, [&](indices& index) {
    index.back() = at(on_it, index.back());
    index.push_back(index.back() + offset);
    return moved[index];
  });
}

inline ints windows_of(const ints& a, index_t axis, index_t width) {
  indices extents = a.shape;
  at(extents, axis) -= width - 1;
  extents.push_back(width);
  return build(extents, [&](indices& index) {
    at(index, axis) += index.back();
    index.pop_back();
    return a[index];
  });
}

inline ints joined(const ints& a, const ints& b, index_t axis) {
  indices extents = a.shape;
  at(extents, axis) += at(b.shape, axis);
  return build(extents, [&](indices& index) {
    if (at(index, axis) < at(a.shape, axis)) return a[index];
    at(index, axis) -= at(a.shape, axis);
    return b[index];
  });
}

inline ints stacked(const ints& a, const ints& b, index_t axis) {
  return joined(unsqueezed(a, axis), unsqueezed(b, axis), axis);
}

inline ints tiled(ints a, indices times) {
  while (a.shape.size() < times.size()) a = unsqueezed(a, 0);
  times.insert(times.begin(), a.shape.size() - times.size(), 1);
  indices extents = a.shape;
  for (std::size_t axis = 0; axis < times.size(); ++axis) extents[axis] *= times[axis];
  return build(extents, [&](indices& index) {
    for (std::size_t axis = 0; axis < index.size(); ++axis) index[axis] %= a.shape[axis];
    return a[index];
  });
}

inline ints repeated(const ints& a, index_t axis, index_t times) {
  indices positions;
  for (index_t i = 0; i < at(a.shape, axis) * times; ++i) positions.push_back(i / times);
  return picked(a, axis, positions);
}

inline ints rolled(const ints& a, index_t axis, index_t shift) {
  const index_t n = at(a.shape, axis);
  indices positions(static_cast<std::size_t>(n));
  for (index_t i = 0; i < n; ++i) at(positions, ((i + shift) % n + n) % n) = i;
  return picked(a, axis, positions);
}

inline ints padded(const ints& a, index_t axis, index_t before, index_t after, sc::pad_mode mode, int fill = 0) {
  const index_t n = at(a.shape, axis);
  indices positions;
  for (index_t i = -before; i < n + after; ++i) {
    index_t from = i;
    while (mode != sc::pad_mode::constant && (from < 0 || from >= n)) {
      if (mode == sc::pad_mode::edge || n == 1) {
        from = from < 0 ? 0 : n - 1;
      } else if (mode == sc::pad_mode::wrap) {
        from += from < 0 ? n : -n;
      } else {
        from = from < 0 ? -from : 2 * (n - 1) - from;
      }
    }
    positions.push_back(from >= 0 && from < n ? from : -1);
  }
  return picked(a, axis, positions, fill);
}

inline ints taken(const ints& a, index_t axis, const ints& chosen) {
  indices positions;
  for (const int i : chosen.values) positions.push_back(i < 0 ? i + at(a.shape, axis) : i);
  indices extents = a.shape;
  extents.insert(extents.erase(extents.begin() + axis), chosen.shape.begin(), chosen.shape.end());
  return reshaped(picked(a, axis, positions), extents);
}

inline ints taken_along(const ints& a, index_t axis, const ints& chosen) {
  indices extents = a.shape;
  at(extents, axis) = 1;
  return build(broadcast(extents, chosen.shape), [&](indices& index) {
    const int i = chosen[index];
    at(index, axis) = i < 0 ? i + at(a.shape, axis) : i;
    return a[index];
  });
}

inline ints triangle(const ints& a, index_t k, bool lower) {
  return build(a.shape, [&](const indices& index) {
    const index_t diagonal = index.back() - index[index.size() - 2];
    return (lower ? diagonal <= k : diagonal >= k) ? a[index] : 0;
  });
}

inline ints plus(ints a, int n) {
  for (int& value : a.values) value += n;
  return a;
}

template <class S = any_shape>
tensor<int, S> tensor_of(const ints& a) {
  tensor<int, S> made{any_shape(a.shape)};
  std::copy(a.values.begin(), a.values.end(), made.begin());
  return made;
}

/// Reads through the iterators, and so by element access.
template <class E>
ints iterated(const E& e) {
  ints result(extents_of(e.shape()));
  std::copy(e.begin(), e.end(), result.values.begin());
  return result;
}

[[gnu::noinline]] inline void check_equal(const ints& actual, const ints& expected, int line) {
  INFO("from line " << line);
  REQUIRE(difference(actual, expected) == "");
}

/// Checks the values; those of a lazy expression both as evaluated and one by one.
template <class E>
[[gnu::noinline]] void check(const E& e, const ints& expected, int line = __builtin_LINE()) {
  check_equal(reference::read(e), expected, line);
  if constexpr (!sc::stored_expression<E>) check_equal(iterated(e), expected, line);
}

/// Checks the shape's type too.
template <class S, class E>
void check_as(const E& e, const ints& expected, int line = __builtin_LINE()) {
  static_assert(std::is_same_v<sc::shape_of<E>, S>);
  check(e, expected, line);
}

/// The three kinds of shape, each for extents (2, 3, 4). `of` picks the result that an operand of that kind gives.
struct fixed {
  using type = shape<2, 3, 4>;
  template <class Fixed, class Mixed = Fixed>
  using of = Fixed;
};
struct mixed {
  using type = shape<dyn, 3, 4>;
  template <class Fixed, class Mixed = Fixed>
  using of = Mixed;
};
struct unranked {
  using type = any_shape;
  template <class Fixed, class Mixed = Fixed>
  using of = any_shape;
};
template <class Kind, class Fixed, class Mixed = Fixed>
using gives = typename Kind::template of<Fixed, Mixed>;

using dyn2 = shape<dyn, dyn>;
using dyn3 = shape<dyn, dyn, dyn>;
using dyn4 = shape<dyn, dyn, dyn, dyn>;

template <class E>
concept writable = requires(E e) {
  sc::assign(e, 0);
};

}  // namespace naive
