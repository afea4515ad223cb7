// Naive reductions, which gather each lane into a vector, and the random operands that they are compared on.
#pragma once

#include <limits>
#include <numeric>

#include "support/random.hpp"

namespace reference {

inline constexpr float nan = std::numeric_limits<float>::quiet_NaN();
inline constexpr float inf = std::numeric_limits<float>::infinity();

template <class E, class T, class S>
inline constexpr bool is_a = std::is_same_v<sc::value_of<E>, T>&& std::is_same_v<sc::shape_of<E>, S>;

/// For each result of a reduction, the row-major positions of the elements that make it.
[[gnu::noinline]] inline array<std::vector<std::size_t>> lanes_of(const indices& shape, const indices& axes,
                                                                  bool keep) {
  indices kept = shape;
  for (const index_t axis : axes) kept.data()[axis < 0 ? axis + std::ssize(shape) : axis] = -1;
  indices dropped = kept;
  std::erase(dropped, -1);
  std::replace(kept.begin(), kept.end(), -1, 1);
  array<std::vector<std::size_t>> lanes;
  lanes.shape = keep ? kept : dropped;
  lanes.values = positions_under(kept, shape);
  return lanes;
}

using lane = std::vector<double>;

template <class T>
lane gather(const array<T>& x, const std::vector<std::size_t>& positions) {
  lane values(positions.size());
  const std::size_t* position = positions.data();
  for (double *out = values.data(), *end = out + values.size(); out != end; ++out)
    *out = static_cast<double>(x.values[*position++]);
  return values;
}

/// `f` of each lane, as an R.
template <class R, class T>
array<R> reduce(const array<T>& x, const indices& axes, bool keep, double (*f)(const lane&)) {
  const auto lanes = lanes_of(x.shape, axes, keep);
  array<R> result(lanes.shape);
  for (std::size_t i = 0; i < lanes.values.size(); ++i)
    result.values[i] = static_cast<R>(f(gather(x, lanes.values[i])));
  return result;
}

/// Each lane replaced by `f` of it, which has `length` elements.
template <class R, class T, class F>
array<R> transform(const array<T>& x, index_t axis, index_t length, F f) {
  indices shape = x.shape;
  shape.data()[axis < 0 ? axis + std::ssize(shape) : axis] = length;
  array<R> result(shape);
  const auto from = lanes_of(x.shape, {axis}, true);
  const auto to = lanes_of(shape, {axis}, true);
  for (std::size_t i = 0; i < from.values.size(); ++i) {
    const lane made = f(gather(x, from.values[i]));
    for (std::size_t k = 0; k < to.values[i].size(); ++k) result.values[to.values[i][k]] = static_cast<R>(made[k]);
  }
  return result;
}

inline double sum_of(const lane& x) { return std::accumulate(x.begin(), x.end(), 0.0); }
inline double mean_of(const lane& x) { return sum_of(x) / static_cast<double>(x.size()); }
inline double max_of(const lane& x) { return *std::max_element(x.begin(), x.end()); }
inline double min_of(const lane& x) { return *std::min_element(x.begin(), x.end()); }
inline double var_of(const lane& x) {
  const double mean = mean_of(x);
  double sum = 0;
  for (const double value : x) sum += (value - mean) * (value - mean);
  return sum / static_cast<double>(x.size());
}

/// Mostly small shapes of any rank. Every eighth is narrow, flat or larger than a tile.
inline indices shape_for(generator& random, int seed, index_t min_rank = 0) {
  const std::vector<indices> special = {{6001, 3},  {3, 6001},  {20011},     {131, 135},   {3, 90, 67},
                                        {2, 17000}, {17000, 1}, {70, 3, 90}, {1100, 5, 3}, {9, 2, 500, 2}};
  return seed % 8 == 0 ? special[static_cast<std::size_t>(seed / 8) % special.size()] : random.shape(5, 1200, min_rank);
}

/// Distinct axes in any order, some of them counted from the end.
inline indices axes_for(generator& random, std::size_t rank) {
  indices axes = random.permutation(rank);
  if (rank > 0) axes.resize(static_cast<std::size_t>(random.one_in(2) ? 1 : random.between(0, std::ssize(axes))));
  for (index_t& axis : axes) axis -= random.one_in(2) ? static_cast<index_t>(rank) : 0;
  return axes;
}

/// A sample that may also be stretched or misaligned.
template <class T>
struct operand {
  operand(generator& random, const indices& shape)
      : memory(random, random.one_in(5) ? random.operand_of(shape) : shape, true),
        values(reference::broadcast_to(memory.values, shape)),
        view(sc::broadcast_to(memory.view(), sc::any_shape(shape))) {}

  sample<T> memory;
  array<T> values;
  sc::strided_view<const T> view;
};

/// Whole numbers from -50 to 50.
inline sc::tensor<float> random_floats(const indices& shape, int seed = 1) {
  sc::tensor<float> x{sc::any_shape(shape)};
  generator(seed).fill(x);
  return x;
}

/// The identity, which counts its calls.
struct counter {
  float operator()(float x) const { return ++*calls, x; }
  index_t* calls;
};

/// The scratch that some work takes from cold.
template <class F>
index_t scratch_for(F work) {
  sc::release_scratch();
  work();
  return sc::scratch_bytes();
}

}  // namespace reference
