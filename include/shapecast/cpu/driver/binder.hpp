// Lays the leaves and sources of an expression over the index space of a stage, as its operands.
#pragma once

#include "shapecast/cpu/driver/stage.hpp"
#include "shapecast/expr/view.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {

struct let_binding;
class shared_source;

/// The indices that a gather or a scatter has read and checked.
struct checked_indices {
  const void* data;
  index_t bytes;  // of each
  checked_indices* next = nullptr;
};

/// What the stages of one evaluation share.
struct context {
  address_range destination;
  int overlaps = 0;   // how many leaves so far share memory with it
  int sources = 0;    // how many operands so far are sources
  int unhoisted = 0;  // how many hoistable parts so far stayed in their kernels
  const let_binding* lets = nullptr;
  shared_source** spent_values = nullptr;  // a list of the lets' values whose memory is free
  bool is_worker_copy = false;             // its values borrow their memory
  checked_indices* first_indices = nullptr;
  checked_indices* last_indices = nullptr;
  const checked_indices* known_indices = nullptr;
  bool is_explaining = false;  // sources may spend time on their names

  bool note(const address_range& read) {
    const bool overlap = destination.overlaps(read);
    overlaps += overlap ? 1 : 0;
    return overlap;
  }

  /// What `read()` gives. A worker copy takes its original's, as the destination may since have overwritten them.
  template <class Read>
  const checked_indices& read_once(Read read) {
    if (known_indices != nullptr) return *std::exchange(known_indices, known_indices->next);
    auto* made = scratch_new<checked_indices>(read());
    (first_indices == nullptr ? first_indices : last_indices->next) = made;
    return *(last_indices = made);
  }
};

/// A little work on operands in memory, which takes less time to do at once than to schedule.
inline bool is_little_work(const source& from) {
  const stage* work = from.inner;
  if (work == nullptr || work->lanes == 1 || work->reads_sources || from.is_observable || from.size() > block_elements)
    return false;
  return product(work->extent, work->rank) <= tile_elements * (work->is_product ? product_discount / 2 : 1);
}

/// The least box of its operand that holds a view which is not empty.
inline void find_reach(const index_t* start, int from_rank, const mapped_axis* axes, int rank, box& reach) {
  reach.rank = from_rank;
  for (int own = 0; own < from_rank; ++own) reach.set(own, start[own], 1);
  for (const mapped_axis* axis = axes; axis != axes + rank; ++axis) {
    if (axis->also != no_axis) reach.count[axis->also] += axis->extent - 1;
    if (axis->from == no_axis) continue;
    reach.start[axis->from] += smaller((axis->extent - 1) * axis->step, 0);
    reach.count[axis->from] += magnitude((axis->extent - 1) * axis->step);
  }
}

struct binder {
  context& shared;
  operand* next;
  int rank;                     // of the index space, whose last axes line up with each node's
  index_t uses;                 // how many elements it has
  const box* wanted = nullptr;  // if a view reads only this part of the space
  index_t row_length = 0;       // in a row program

  /// Strides are in elements; null means row-major. Returns the bytes that it spans.
  SHAPECAST_PLANNING address_range add_memory(const element_type& type, const void* data, const index_t* extents,
                                              const index_t* strides, int own_rank) {
    return add_known_memory(type, data, extents, strides, own_rank);
  }

  /// The same, for a caller whose types tell some of the arguments.
  SHAPECAST_INLINE address_range add_known_memory(const element_type& type, const void* data, const index_t* extents,
                                                  const index_t* strides, int own_rank) {
    operand& op = *next++;
    op.reset(type, data);
    address_range range = range_of(data, type.size);
    index_t* const own = op.stride + (rank - own_rank);
    for (index_t* stride = op.stride; stride < own; ++stride) *stride = 0;
    if (strides == nullptr) {
      index_t step = type.size;
      for (int axis = own_rank; axis-- > 0; step *= extents[axis]) own[axis] = extents[axis] > 1 ? step : 0;
      range = range_of(data, step);
    } else {
      for (int axis = 0; axis < own_rank; ++axis) {
        own[axis] = extents[axis] > 1 ? strides[axis] * type.size : 0;
        const index_t reach = (extents[axis] - 1) * own[axis];
        (reach < 0 ? range.first : range.last) += static_cast<std::uintptr_t>(reach);
      }
    }
    op.overlaps = shared.note(range);
    return range;
  }

  /// `overlaps_before` is the count from before the source was made.
  SHAPECAST_PLANNING void add_source(source& from, int overlaps_before) {
    if (is_little_work(from) && !shared.is_explaining) {
      std::byte* results = from.type.scratch(from.size());
      from.write_all(results);
      shared.overlaps = overlaps_before;
      add_memory(from.type, results, from.extent, nullptr, from.rank);
      return;
    }
    operand& op = *next++;
    op.reset(from.type, nullptr);
    op.from = &from;
    ++shared.sources;
    op.overlaps = shared.overlaps != overlaps_before;
    op.coordinate = scratch_array<linear_form>(from.rank);
    for (int own = 0; own < from.rank; ++own) {
      op.coordinate[own].offset = 0;
      for (int axis = 0; axis < rank; ++axis)
        op.coordinate[own].stride[axis] = axis == rank - from.rank + own && from.extent[own] != 1 ? 1 : 0;
    }
  }

  /// Room for two rows of `length` results of the kernel, which is 1 for a row's scalar.
  SHAPECAST_PLANNING void add_row_buffer(const element_type& type, void* data, index_t length) {
    add_known_memory(type, data, &length, nullptr, 1);
    next[-1].is_written = true;
    next[-1].to_odd_row = length * type.size;
  }

  /// Fills slots that the kernel will not use.
  SHAPECAST_PLANNING void skip(int slots) {
    static constexpr std::uint64_t nothing[2] = {};
    static constexpr element_type unused{sizeof(*nothing), nullptr, nullptr, nullptr};
    for (int k = 0; k < slots; ++k) add_memory(unused, nothing, nullptr, nullptr, 0);
  }

  /// Takes over the operands that `inner` bound to a view's operand.
  SHAPECAST_PLANNING void add_viewed(const binder& inner, const index_t* start, const mapped_axis* axes,
                                     int view_rank) {
    bool is_empty = false;  // then its operand's memory may be null, and takes no offset
    for (int own = 0; own < view_rank; ++own) is_empty = is_empty || axes[own].extent == 0;
    const auto remap = [&](index_t* strides) {
      index_t before[max_rank];
      for (int axis = 0; axis < inner.rank; ++axis) before[axis] = strides[axis];
      for (int axis = rank, own = view_rank; axis-- > 0;)
        strides[axis] = --own >= 0 && axes[own].extent > 1 ? axes[own].stride(before) : 0;
      return is_empty ? 0 : dot_product(start, before, inner.rank);
    };
    for (; next != inner.next; ++next) {
      if (next->from == nullptr) next->data = next->origin += remap(next->stride);
      for (int own = 0; next->from != nullptr && own < next->from->rank; ++own)
        next->coordinate[own].offset += remap(next->coordinate[own].stride);
    }
  }
};

}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
