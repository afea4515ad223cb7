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

/// Lists each leaf, of rank 2 or less, as rows.
struct few_binder {
  static constexpr bool stages = false;
  stream* next;
};

template <class Leaf>
SHAPECAST_NOINLINE void list_rows(stream& rows, const Leaf& leaf) {
  constexpr index_t size = sizeof(value_of<Leaf>);
  const auto& extents = leaf.shape().extents();
  const int rank = leaf.rank();
  const index_t columns = rank > 0 ? extents[rank - 1] : 1;
  const index_t* strides = strides_or_null(leaf);
  rows = {reinterpret_cast<std::byte*>(const_cast<value_of<Leaf>*>(leaf.data())),
          columns == 1 ? 0 : size * (strides != nullptr ? strides[rank - 1] : 1),
          rank < 2 || extents[0] == 1 ? 0 : size * (strides != nullptr ? strides[0] : columns)};
}

template <class Leaf>
SHAPECAST_INLINE void bind_leaf(few_binder& to, const Leaf& leaf) {
  list_rows(*to.next++, leaf);
}

template <class T>
using few_function = void(const void* node, T* results, index_t rows, index_t columns);

template <class Node>
void compute_few(const void* node, value_of<Node>* __restrict results, index_t rows, index_t columns) {
  stream inputs[leaf_count<Node> + 1];
  few_binder to{inputs};
  const auto program = lower<site<dyn, true, false>>(*static_cast<const Node*>(node), to);
  scalar_cursor<false> cursor{inputs, 0, 0};
  do {
    cursor.index = 0;
    do {
      *results++ = program.template get<void, 0>(cursor);
      asm("");  // keeps the compiler from vectorising a loop this short
    } while (++cursor.index < columns);
  } while (++cursor.row < rows);
}

/// Returns false if the destination is not that small. Every result is computed before any is stored.
template <class T, class S>
SHAPECAST_INLINE bool run_if_few(T* out, const S& shape, few_function<T>* compute, const void* node) {
  const int rank = shape.rank();
  if (rank > 2) return false;
  const index_t rows = rank == 2 ? shape.extents()[0] : 1;
  const index_t columns = rank > 0 ? shape.extents()[rank - 1] : 1;
  const index_t size = rows * columns;
  if (size > few_elements || size == 0) return false;
  T results[few_elements];
  compute(node, results, rows, columns);
  // One at a time: a wide load would wait for the narrow stores.
  for (index_t i = 0; i < size; ++i) {
    write_value(out + i, results[i]);
    asm("");
  }
  return true;
}

}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
