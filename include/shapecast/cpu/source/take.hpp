// Evaluates take and take_along. All indices are read and checked before anything is written.
#pragma once

#include "shapecast/cpu/driver/bind.hpp"
#include "shapecast/cpu/kernel/element.hpp"
#include "shapecast/expr/gather.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {

/// A box of the indices in scratch, row-major, and counted from the start.
SHAPECAST_PLANNING inline checked_indices read_indices(source& indices, const box& part, index_t extent, int axis) {
  const index_t count = part.size();
  auto* all = scratch_array<std::int64_t>(count);
  index_t strides[max_rank];
  fill_row_major(part.count, part.rank, sizeof(std::int64_t), strides);
  if (count > 0) indices.write(part, reinterpret_cast<std::byte*>(all), strides);
  for (index_t i = 0; i < count; ++i) all[i] = checked_index(all[i], extent, axis);
  return {all, sizeof(*all)};
}

/// Rows of out[i] = base[i + index[i] * step].
template <class T>
void gather(row_block out, row_block base, row_block index, index_t step, index_t rows, index_t length) {
  for (index_t row = 0; row < rows; ++row) {
    const auto element = [&](index_t i) {
      return reinterpret_cast<const T*>(base.at<std::byte>(row, i) + *index.at<std::int64_t>(row, i) * step);
    };
    if (std::is_trivially_copyable_v<T> && index.step == 0 && out.step == sizeof(T) && base.step == sizeof(T) &&
        length >= 8) {
      __builtin_memcpy(out.at<void>(row), element(0), static_cast<std::size_t>(length) * sizeof(T));
    } else {
      for (index_t i = 0; i < length; ++i) write_value(out.at<T>(row, i), read_value(element(i)));
    }
  }
}

/// How each axis of a take's result moves through the operand and the row-major indices.
struct take_layout {
  SHAPECAST_PLANNING take_layout(const source& operand, const source& indices, int axis, bool along, int rank) {
    index_t steps[max_rank];
    fill_row_major(indices.extent, indices.rank, sizeof(std::int64_t), steps);
    const int first = along ? 0 : axis;
    const int added = rank - operand.rank;
    for (int own = 0; own < rank; ++own) {
      const bool indexed = own >= first && own < first + indices.rank;
      index_stride[own] = indexed && indices.extent[own - first] > 1 ? steps[own - first] : 0;
      operand_axis[own] = own < axis ? own : own > axis + added ? own - added : no_axis;
      if (operand_axis[own] != no_axis && operand.extent[operand_axis[own]] == 1) operand_axis[own] = no_axis;
    }
  }

  index_t index_stride[max_rank];
  int operand_axis[max_rank];
};

class take_source final : public source {
 public:
  using gather_function = void(row_block, row_block, row_block, index_t, index_t, index_t);

  /// `part` is the box of the indices that these extents cover.
  SHAPECAST_PLANNING take_source(source& child, source& indices, const box& part, int axis, bool along,
                                 const index_t* extents, int given_rank, gather_function* typed_gather, context& shared)
      : source("take", child.type, extents, given_rank),
        sources_{&child, &indices},
        axis_(axis),
        gather_(typed_gather),
        index_(static_cast<const std::int64_t*>(
            shared.read_once([&] { return read_indices(indices, part, child.extent[axis], axis); }).data)),
        layout_(child, indices, axis, along, given_rank) {
    parts = sources_;
    part_count = 1;
    // A few selections from a lazy operand are computed one by one.
    const index_t waste = smaller(child.grain[axis], most_waste);
    keeps_first_part = child.data != nullptr || child.is_shared || contains(child.indivisible, axis) ||
                       part.size() >= (child.size() - smaller(size(), child.size() / waste) * waste) / fetch_cost;
    for (int own = 0; own < rank; ++own) {
      grain[own] = larger(layout_.operand_axis[own] == no_axis ? 1 : child.grain[layout_.operand_axis[own]],
                          own == rank - 1 ? 64 : 1);
    }
  }

  SHAPECAST_PLANNING void produce(const box& region, std::byte* out, const index_t* strides) override {
    if (was_split(region, out, strides)) return;
    source& child = *sources_[0];
    if (!keeps_first_part) return select_each(region, out, strides);
    box read;
    locate(region, read);
    strided sides[3];
    sides[0].data = out;
    sides[1].data = child.fetch_at(read);
    sides[2].data = reinterpret_cast<std::byte*>(const_cast<std::int64_t*>(index_)) +
                    dot_product(region.start, layout_.index_stride, rank);
    for (int own = 0; own < rank; ++own) {
      sides[0].stride[own] = strides[own];
      sides[1].stride[own] = layout_.operand_axis[own] == no_axis ? 0 : child.stride[layout_.operand_axis[own]];
      sides[2].stride[own] = layout_.index_stride[own];
    }
    loop_nest nest;
    plan_strided(region.count, rank, sides, nest);
    for_each_plane(nest, sides, [&](const row_block* now) {
      gather_(now[0], now[1], now[2], child.stride[axis_], nest.extent[1], nest.extent[0]);
    });
  }

 private:
  /// The box of the operand that a region selects from.
  void locate(const box& region, box& read) const {
    read.cover(sources_[0]->extent, sources_[0]->rank);
    for (int own = 0; own < rank; ++own) {
      if (layout_.operand_axis[own] != no_axis)
        read.set(layout_.operand_axis[own], region.start[own], region.count[own]);
    }
  }

  SHAPECAST_PLANNING void select_each(const box& region, std::byte* out, const index_t* strides) const {
    index_t piece[max_rank];
    index_t own_strides[max_rank] = {};
    for (int own = 0; own < rank; ++own) {
      piece[own] = layout_.index_stride[own] != 0 ? 1 : region.count[own];
      if (layout_.operand_axis[own] != no_axis) own_strides[layout_.operand_axis[own]] = strides[own];
    }
    tile_walk walk(region, piece, 1);
    do {
      box read;
      locate(walk.tile, read);
      read.set(axis_, index_[dot_product(walk.tile.start, layout_.index_stride, rank) / index_t{sizeof(*index_)}], 1);
      sources_[0]->write(read, out + region.offset_of(walk.tile, strides), own_strides);
    } while (walk.next());
  }

  source* sources_[2];
  int axis_;
  gather_function* gather_;
  const std::int64_t* index_;
  take_layout layout_;
};

/// With a `count`, it covers only that many steps of the indices' first axis, from `first`.
template <class S, class Child, class Indices, bool Along>
source& make_source(const take_node<S, Child, Indices, Along>& node, context& shared, index_t first = 0,
                    index_t count = dyn) {
  // The indices are read at once, so they may overlap the destination.
  const int overlaps = shared.overlaps;
  source& indices = make_source(node.indices, shared);
  shared.overlaps = overlaps;
  box part;
  part.cover(indices.extent, indices.rank);
  auto extents = node.shape().extents();
  if (count != dyn) part.set(0, first, extents[node.axis] = count);
  return *scratch_new<take_source>(make_source(node.child, shared), indices, part, node.axis, Along, extents.data(),
                                   node.rank(), gather<value_of<Child>>, shared);
}

/// Under a view, only the indices that it selects are read.
template <class S, class Child, class Indices>
void bind_source(binder& to, const take_node<S, Child, Indices, false>& node) {
  const int overlaps = to.shared.overlaps;
  const int axis = to.rank - node.rank() + node.axis;
  if (to.wanted == nullptr || node.indices.rank() == 0 || node.extent(node.axis) <= 1)
    return to.add_source(make_source(node, to.shared), overlaps);
  const index_t first = to.wanted->start[axis], count = to.wanted->count[axis];
  to.add_source(make_source(node, to.shared, first, count), overlaps);
  to.next[-1].coordinate[node.axis].offset = count > 1 ? -first : 0;
}

template <class S, class Child, class Indices, bool Along, class T>
SHAPECAST_INLINE void compute_from(const take_node<S, Child, Indices, Along>& node, T* out, const T* operand,
                                   const std::int64_t* indices) {
  const split_extents from = split_at<shape_of<Child>>(node.axis);
  const auto index = [&](index_t i) SHAPECAST_LAMBDA_INLINE {
    return checked_index(read_value(indices + i), from.length, node.axis);
  };
  constexpr index_t count = shape_of<Indices>::static_size;
  for (index_t i = 0; i < count; ++i) index(i);
  if constexpr (Along) {
    for_each_index<S>([&](std::size_t position, const index_t* end) SHAPECAST_LAMBDA_INLINE {
      index_t in_indices = 0, in_operand = 0;
#pragma GCC unroll 8
      for (int axis = 0; axis < S::static_rank; ++axis) {
        const index_t own = shape_of<Indices>::static_extents[axis], extent = shape_of<Child>::static_extents[axis];
        in_indices = in_indices * own + (own == 1 ? 0 : end[axis - S::static_rank]);
        in_operand = in_operand * extent + (extent == 1 || axis == node.axis ? 0 : end[axis - S::static_rank]);
      }
      write_value(out + position, read_value(operand + in_operand + index(in_indices) * from.after));
    });
  } else {
    for (index_t slab = 0; slab < from.before; ++slab) {
      for (index_t i = 0; i < count; ++i)
        __builtin_memcpy(static_cast<void*>(out + (slab * count + i) * from.after),
                         operand + (slab * from.length + index(i)) * from.after,
                         static_cast<std::size_t>(from.after) * sizeof(T));
    }
  }
}

template <class S, class Child, class Indices, bool Along>
SHAPECAST_INLINE constexpr auto child_index(const take_node<S, Child, Indices, Along>& node, const index_t* end) {
  const auto own = own_index(node.shape(), end);
  const int added = node.rank() - node.child.rank();
  auto index = node.child.shape().extents();
  const index_t found = checked_index(element_at(node.indices, Along ? own.end() : own.data() + node.axis + added + 1),
                                      index[node.axis], node.axis);
  for (int axis = 0; axis < index.size(); ++axis)
    index[axis] = axis == node.axis ? found : own[axis < node.axis ? axis : axis + added];
  return index;
}

}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
