// A handful of elements with run-time shapes: two plain loops, since any plan would take longer than the work.
#pragma once

#include "shapecast/eval/lower.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {

inline constexpr index_t few_elements = 64;

/// Whether a node is only cheap built-in operations on numbers in memory.
template <class Node>
inline constexpr bool is_plain_tree = (stored_expression<Node> || is_scalar_node<Node>)&&number<value_of<Node>>;
template <class S, class Op, class... Children>
inline constexpr bool is_plain_tree<map_node<S, Op, Children...>> =
    Op::weight < cost::transcendental && !calls_user<Op> && (is_plain_tree<Children> && ...) &&
    number<value_of<map_node<S, Op, Children...>>>;

template <class Node>
inline constexpr int leaf_count = stored_expression<Node> ? 1 : 0;
template <class S, class Op, class... Children>
inline constexpr int leaf_count<map_node<S, Op, Children...>> = (0 + ... + leaf_count<Children>);

/// A leaf of rank 2 or less, as rows.
template <class Leaf>
SHAPECAST_INLINE stream as_rows(const Leaf& leaf) {
  constexpr index_t size = sizeof(value_of<Leaf>);
  const auto& extents = leaf.shape().extents();
  const int rank = leaf.rank();
  const index_t columns = rank > 0 ? extents[rank - 1] : 1;
  const index_t* strides = strides_or_null(leaf);
  return {reinterpret_cast<std::byte*>(const_cast<value_of<Leaf>*>(leaf.data())),
          columns == 1 ? 0 : size * (strides != nullptr ? strides[rank - 1] : 1),
          rank < 2 || extents[0] == 1 ? 0 : size * (strides != nullptr ? strides[0] : columns)};
}

template <int Slots>
struct few_binder {
  static constexpr bool stages = false;
  stream inputs[Slots + 1];
  int bound;
};

template <int Slots, class Leaf>
SHAPECAST_INLINE void bind_leaf(few_binder<Slots>& to, const Leaf& leaf) {
  to.inputs[to.bound++] = as_rows(leaf);
}

/// Returns false if the destination is not that small. Every result is computed before any is stored.
template <class T, class S, class Node>
SHAPECAST_INLINE bool run_if_few(T* out, const S& shape, const Node& node) {
  const int rank = shape.rank();
  if (rank > 2) return false;
  const index_t rows = rank == 2 ? shape.extents()[0] : 1;
  const index_t columns = rank > 0 ? shape.extents()[rank - 1] : 1;
  const index_t size = rows * columns;
  if (size > few_elements || size == 0) return false;

  using where = site<dyn, true, false>;
  few_binder<leaf_count<Node>> bound;
  bound.bound = 0;
  const auto program = lower<where>(node, bound);
  T results[few_elements];
  T* next = results;
  for (scalar_cursor<false> cursor{bound.inputs, 0, 0}; cursor.row < rows; ++cursor.row) {
    for (cursor.index = 0; cursor.index < columns; ++cursor.index) {
      *next++ = program.template get<void, 0>(cursor);
      asm("");  // keeps the compiler from vectorising a loop this short
    }
  }
  // One at a time: a wide load would wait for the narrow stores above.
  for (index_t i = 0; i < size; ++i) {
    write_value(out + i, results[i]);
    asm("");
  }
  return true;
}

}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
