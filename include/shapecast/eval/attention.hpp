// Attention as one source. A tree of products and reductions takes longer to plan than one query takes to answer, and
// cannot skip the keys that a causal mask hides.
#pragma once

#include <limits>

#include "shapecast/eval/formula.hpp"
#include "shapecast/eval/gemm.hpp"
#include "shapecast/expr/attention.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {

/// Replaces the first `seen` scores by exp(score - largest), and the rest by 0. Returns their sum, or NaN if there are
/// none. `length` is a whole number of packs.
template <class T>
T exponentiate_scores(T* scores, index_t seen, index_t length) {
  using abi = gemm_abi<T>;
  const T hidden = -infinite<T>();
  const auto greater = [](const auto& a, const auto& b) SHAPECAST_LAMBDA_INLINE { return simd::max_or_second(b, a); };
  const index_t end = divide_up(seen, abi::size) * abi::size;
  for (index_t j = seen; j < end; ++j) scores[j] = hidden;
  auto peaks = simd::splat<abi>(hidden);
  for (index_t j = 0; j < end; j += abi::size) peaks = greater(peaks, simd::load<abi>(scores + j));
  const auto peak = simd::splat<abi>(simd::reduce(peaks, greater));
  auto sums = simd::splat<abi>(T(0));
  for (index_t j = end; j < length; j += abi::size) simd::store(scores + j, sums);
  for (index_t j = 0; j < end; j += abi::size) {
    const auto weights = simd::exp(simd::load<abi>(scores + j) - peak);
    simd::store(scores + j, weights);
    sums = sums + weights;
  }
  return seen == 0 ? std::numeric_limits<T>::quiet_NaN()
                   : simd::reduce(sums, [](const auto& a, const auto& b) SHAPECAST_LAMBDA_INLINE { return a + b; });
}

template <class T>
class attention_source final : public source {
 public:
  SHAPECAST_PLANNING attention_source(const index_t* extents, int given_rank, source& q, source& k, source& v, T scale,
                                      bool causal)
      : source("attention", element_type_of<T>, extents, given_rank),
        operands_{&q, &k, &v},
        scale_(scale),
        causal_(causal),
        keys_(from_end(k, 2)),
        features_(from_end(k, 1)),
        group_(larger(from_end(q, 3) / larger(larger(from_end(k, 3), from_end(v, 3)), 1), 1)) {
    parts = operands_;
    part_count = 3;
    sums = true;
    indivisible = only(rank - 1);
    grain[rank - 1] = larger(extent[rank - 1], 1);
    grain[rank - 2] = block_rows;
    if (rank > 2) grain[rank - 3] = smaller(group_, heads_in_block(extent[rank - 2]));
    effort = smaller(size(), index_t{1} << 30) * smaller(divide_up(keys_, 2), index_t{1} << 30);
  }

  SHAPECAST_PLANNING void produce(const box& region, std::byte* out, const index_t* strides) override {
    if (keys_ == 0) {
      static constexpr T zero = 0;
      const index_t none[max_rank] = {};
      return copy_array(type, region.count, rank, out, strides, reinterpret_cast<const std::byte*>(&zero), none);
    }
    const index_t budget = larger(tile_elements / larger(keys_ / region.count[rank - 1], 1), 1);
    if (was_split(region, out, strides, grain, budget)) return;
    tile_walk walk(region, grain, budget);
    do produce_tile(walk.tile, out + region.offset_of(walk.tile, strides), strides);
    while (walk.next());
  }

 private:
  /// Rows of scores at a time: enough to pay for packing the keys.
  static constexpr index_t block_rows = 16 * gemm_rows;

  /// The matrices of some heads. Steps are in elements.
  struct stack : matrix<T> {
    index_t head_step;
  };

  static index_t from_end(const source& s, int k) { return k <= s.rank ? s.extent[s.rank - k] : 1; }
  static index_t heads_in_block(index_t queries) { return larger(block_rows / larger(queries, 1), 1); }

  static stack stack_at(std::byte* data, const index_t* strides, int own_rank) {
    constexpr index_t bytes = sizeof(T);
    return {{reinterpret_cast<T*>(data), strides[own_rank - 2] / bytes, strides[own_rank - 1] / bytes},
            own_rank > 2 ? strides[own_rank - 3] / bytes : 0};
  }

  /// Fetches what a box of the result reads of an operand: all the keys or values of its heads, or its own queries.
  stack read(source& from, const box& part, bool is_query) const {
    if (from_end(from, 1) == 0) return {};
    box wanted;
    wanted.cover(from.extent, from.rank);
    for (int k = is_query ? 2 : 3; k <= from.rank; ++k) {
      if (from_end(from, k) == 1) continue;
      const bool is_shared_head = k == 3 && !is_query;
      wanted.set(from.rank - k, part.start[rank - k] / (is_shared_head ? group_ : 1),
                 is_shared_head ? 1 : part.count[rank - k]);
    }
    std::byte* first = from.fetch_at(wanted);
    return stack_at(first, from.stride, from.rank);
  }

  /// A block is some queries of one batch entry, for heads that share their keys.
  void produce_tile(const box& tile, std::byte* out, const index_t* strides) {
    read(*operands_[0], tile, true);  // so that the blocks find their queries computed
    index_t each[max_rank];
    for (int axis = 0; axis < rank; ++axis) each[axis] = axis < rank - 3 ? 1 : tile.count[axis];
    each[rank - 2] = block_rows;
    tile_walk walk(tile, each, 1);
    do {
      box block;
      block.copy(walk.tile);
      const index_t end = rank > 2 ? block.start[rank - 3] + block.count[rank - 3] : 1;
      for (index_t head = rank > 2 ? block.start[rank - 3] : 0, heads = 0; head < end; head += heads) {
        heads = smaller(smaller(end - head, group_ - head % group_), heads_in_block(block.count[rank - 2]));
        if (rank > 2) block.set(rank - 3, head, heads);
        const stack q = read(*operands_[0], block, true);
        const stack k = read(*operands_[1], block, false);
        const stack v = read(*operands_[2], block, false);
        attend(q, k, v, stack_at(out + tile.offset_of(block, strides), strides, rank), heads, block.start[rank - 2],
               block.count[rank - 2]);
      }
    } while (walk.next());
  }

  SHAPECAST_NOINLINE void attend(const stack& q, const stack& k, const stack& v, const stack& out, index_t heads,
                                 index_t first, index_t queries) const {
    const auto seen_by = [&](index_t i) {
      return causal_ ? larger(first + i + 1 + keys_ - extent[rank - 2], 0) : keys_;
    };
    const index_t rows = heads * queries;
    const index_t features = features_;
    const index_t channels = extent[rank - 1];
    const index_t keys = larger(seen_by(queries - 1), 1);
    const index_t length = divide_up(keys, gemm_abi<T>::size) * gemm_abi<T>::size;
    const index_t pitch = length + 16;  // rows in different cache sets
    const scratch_scope scope;
    T* scaled = scratch_array<T>(rows * features);
    T* scores = scratch_array<T>(rows * pitch);
    T* mixed = scratch_array<T>(rows * channels);

    for (index_t row = 0; row < rows && features > 0; ++row) {
      scale_row(scaled + row * features, 1, q.at(row % queries, 0) + row / queries * q.head_step, q.column_step,
                features, scale_);
    }
    if (features > 0) {
      gemm<T, T, T>({{scaled, features, 1},
                     {k.data, k.column_step, k.row_step},
                     {scores, pitch, 1},
                     rows,
                     keys,
                     features,
                     false});
    } else {
      __builtin_memset(scores, 0, static_cast<std::size_t>(rows * pitch) * sizeof(T));
    }
    T totals[block_rows];
    for (index_t row = 0; row < rows; ++row)
      totals[row] = exponentiate_scores(scores + row * pitch, seen_by(row % queries), length);
    gemm<T, T, T>(
        {{scores, pitch, 1}, {v.data, v.row_step, v.column_step}, {mixed, channels, 1}, rows, channels, keys, false});
    for (index_t row = 0; row < rows; ++row) {
      scale_row(out.at(row % queries, 0) + row / queries * out.head_step, out.column_step, mixed + row * channels, 1,
                channels, 1 / totals[row]);
    }
  }

  static void scale_row(T* to, index_t to_step, const T* from, index_t from_step, index_t length, T factor) {
    using abi = simd::widest_abi<T>;
    index_t j = 0;
    for (; to_step == 1 && from_step == 1 && j + abi::size <= length; j += abi::size)
      simd::store(to + j, simd::load<abi>(from + j) * simd::splat<abi>(factor));
    for (; j < length; ++j) write_value(to + j * to_step, read_value(from + j * from_step) * factor);
  }

  source* operands_[3];
  T scale_;
  bool causal_;
  index_t keys_;
  index_t features_;
  index_t group_;  // query heads for each key head
};

template <class S, class Q, class K, class V>
source& make_source(const attention_node<S, Q, K, V>& node, context& shared) {
  source& q = make_source(node.q, shared);
  source& k = make_source(node.k, shared);
  source& v = make_source(node.v, shared);
  return *scratch_new<attention_source<value_of<Q>>>(extents_of(node.shape()).data(), node.rank(), q, k, v, node.scale,
                                                     node.causal);
}

}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
