// Evaluates concat and stack: each operand writes straight into its part of the result.
#pragma once

#include <boost/hana/length.hpp>
#include <boost/hana/unpack.hpp>

#include "shapecast/eval/element.hpp"
#include "shapecast/eval/lower.hpp"
#include "shapecast/expr/join.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {

class join_source final : public source {
 public:
  SHAPECAST_NOINLINE join_source(source* const* children, int count, int axis, const index_t* extents)
      : source("join", children[0]->type, extents, children[0]->rank), axis_(axis) {
    auto** kept = scratch_array<source*>(count);
    for (int i = 0; i < count; ++i) {
      kept[i] = children[i];
      for (int own = 0; own < rank; ++own)
        grain[own] = larger(larger(grain[own], children[i]->grain[own]), own == rank - 1 ? 64 : 1);
    }
    parts = kept;
    part_count = count;
  }

  void produce(const box& region, std::byte* out, const index_t* strides) override {
    // Where the operands alternate in memory, tiles keep the result in cache from one to the next.
    tile_walk walk(region, grain, axis_ == 0 ? PTRDIFF_MAX : tile_elements);
    do {
      box piece;
      piece.copy(walk.tile);
      index_t offset = 0;
      for (int i = 0; i < part_count; offset += parts[i++]->extent[axis_]) {
        const index_t first = larger(offset, walk.tile.start[axis_]);
        piece.set(axis_, first,
                  smaller(offset + parts[i]->extent[axis_], walk.tile.start[axis_] + walk.tile.count[axis_]) - first);
        if (piece.count[axis_] <= 0) continue;
        std::byte* to = out + region.offset_of(piece, strides);
        piece.start[axis_] -= offset;
        parts[i]->write(piece, to, strides);
      }
    } while (walk.next());
  }

  void follow(const source& shared, axis_labels labels) override {
    int followed[max_rank];
    for (int axis = 0; axis < rank; ++axis) followed[axis] = axis == axis_ ? no_axis : labels[axis];
    for (int i = 0; i < part_count; ++i) parts[i]->follow(shared, followed);
  }

 private:
  int axis_;
};

template <class V>
struct value_pair {
  V first;
  V second;
};

template <class T, class Abi>
SHAPECAST_INLINE void store(value_pair<T>* to, const value_pair<simd::pack<T, Abi>>& packs) {
  simd::store_zipped(reinterpret_cast<T*>(to), packs.first, packs.second);
}

/// Two programs in one kernel, whose results are interleaved in registers.
template <class First, class Second>
struct zipped {
  using value_type = value_pair<typename First::value_type>;
  using inputs = decltype(typename First::inputs{} + typename Second::inputs{});
  static constexpr int slots = First::slots + Second::slots;
  static constexpr int lane_bytes = greatest({First::lane_bytes, Second::lane_bytes});
  static constexpr int weight = greatest({First::weight, Second::weight});
  static constexpr int registers = 2;

  template <class Abi, int At, class Cursor>
  SHAPECAST_INLINE value_pair<simd::pack<typename First::value_type, Abi>> get(const Cursor& cursor) const {
    return {first.template get<Abi, At>(cursor), second.template get<Abi, At + First::slots>(cursor)};
  }

  First first;
  Second second;
};

/// Sees a source of pairs as one whose last axis has extent 2.
class pair_source final : public source {
 public:
  SHAPECAST_NOINLINE pair_source(const element_type& element, map_source& pairs)
      : source("interleave", element, pairs.extent, pairs.rank), pairs_(pairs) {
    for (int axis = 0; axis < rank; ++axis) grain[axis] = larger(pairs.grain[axis], axis == rank - 2 ? 64 : 1);
    extent[rank - 1] = grain[rank - 1] = 2;
    indivisible = only(rank - 1);
    inner = &pairs.work;
  }

  void produce(const box& region, std::byte* out, const index_t* strides) override {
    box halved;
    halved.copy(region);
    halved.count[rank - 1] = 1;
    if (strides[rank - 1] == type.size) return pairs_.produce(halved, out, strides);
    index_t apart[max_rank];
    const std::byte* first = pairs_.fetch_at(halved);
    for (int axis = 0; axis < rank; ++axis) apart[axis] = axis == rank - 1 ? type.size : pairs_.stride[axis];
    copy_array(type, region.count, rank, out, strides, first, apart);
  }

  void follow(const source& shared, axis_labels labels) override { pairs_.follow(shared, labels); }

 private:
  map_source& pairs_;
};

template <class First, class Second>
source& make_pair_source(const First& first, const Second& second, context& shared) {
  using where = site<shape_of<First>::static_size, true, true>;
  using program = zipped<program_of<where, First>, program_of<where, Second>>;
  auto& pairs = *scratch_new<map_source>(element_type_of<typename program::value_type>,
                                         extents_of(first.shape()).data(), first.rank(), program::slots);
  binder to{shared, pairs.work.operands + 1, first.rank(), first.size()};
  pairs.finish(map_kernel<true>(*scratch_new<program>(program{lower<where>(first, to), lower<where>(second, to)})));
  return *scratch_new<pair_source>(element_type_of<value_of<First>>, pairs);
}

template <class S, bool Pairs, class... Children>
source& make_source(const join_node<S, Pairs, Children...>& node, context& shared) {
  return boost::hana::unpack(node.children, [&](const Children&... children) -> source& {
    if constexpr (Pairs && simd::packable<value_of<decltype(node)>>) {
      return make_pair_source(children..., shared);
    } else {
      source* const made[] = {&make_source(children, shared)...};
      return *scratch_new<join_source>(made, int{sizeof...(Children)}, node.axis, extents_of(node.shape()).data());
    }
  });
}

template <std::size_t I, class Node, class Index>
SHAPECAST_INLINE constexpr value_of<Node> element_from(const Node& node, Index& index) {
  const auto& child = boost::hana::at_c<I>(node.children);
  if constexpr (I + 1 < decltype(boost::hana::length(node.children))::value) {
    if (const index_t extent = child.shape().extents()[node.axis]; index[node.axis] >= extent) {
      index[node.axis] -= extent;
      return element_from<I + 1>(node, index);
    }
  }
  return element_at(child, index.end());
}

template <class S, bool Pairs, class... Children>
SHAPECAST_INLINE constexpr auto element_at(const join_node<S, Pairs, Children...>& node, const index_t* end) {
  auto index = own_index(node.shape(), end);
  return element_from<0>(node, index);
}

}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
