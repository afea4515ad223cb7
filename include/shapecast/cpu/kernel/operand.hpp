// An input or output of a kernel, with its type erased.
#pragma once

#include "shapecast/cpu/kernel/copy.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {

class pattern;
class source;

/// offset + stride · index, over the axes of some loop.
struct linear_form {
  index_t offset;
  index_t stride[max_rank];
};

/// What a costly kernel prefetches as it goes along its rows. Addresses are numbers, as they may lie outside any array.
struct lookahead {
  /// Where arithmetic fills the out-of-order window, the hardware alone fetches too late.
  static constexpr std::uintptr_t distance = 2048;

  SHAPECAST_INLINE static lookahead of(const void* first, const void* second) {
    return {{reinterpret_cast<std::uintptr_t>(first) + distance, reinterpret_cast<std::uintptr_t>(second) + distance}};
  }

  SHAPECAST_INLINE void next_row() {
    address[0] += static_cast<std::uintptr_t>(row_step[0]);
    address[1] += static_cast<std::uintptr_t>(row_step[1]);
  }

  std::uintptr_t address[2] = {};
  index_t row_step[2] = {};
};

struct operand {
  row_block now;  // the block that the kernel is working on

  // Only for a reduction's kernels.
  index_t planes;         // of the totals: how many groups of rows make each result
  index_t to_next_plane;  // of an input: the bytes from the end of one group to the start of the next

  index_t to_odd_row;  // of a row program's buffer, in bytes: its rows take turns in two places

  // The array that is being swept.
  const element_type* type;
  index_t size;
  std::byte* data;

  // How a sweep packs it.
  bool may_step;    // see takes_step
  bool is_written;  // the kernel writes it too: a further result, which follows the inputs, or a row buffer
  movement move;
  int same_as;  // an earlier operand with the same elements, or 0
  std::byte* buffer;
  const pattern* shuffles;
  const std::byte* end;  // of the array, if it has shuffles
  const std::byte* packed_from;
  index_t packed_rows;
  index_t packed_length;

  // Where it comes from: memory, or a source that computes the part that each tile needs.
  std::byte* origin;
  source* from;
  linear_form* coordinate;  // the source's index on each of its axes
  axis_set fetched_whole;   // the source's axes that tiles would otherwise come back to
  bool overlaps;            // it reads memory that the evaluation writes

  index_t stride[max_rank + 1];  // in bytes

  void reset(const element_type& new_type, const void* memory) {
    type = &new_type;
    size = new_type.size;
    data = origin = static_cast<std::byte*>(const_cast<void*>(memory));
    from = nullptr;
    to_odd_row = 0;
    overlaps = may_step = is_written = false;
    stride[unit_axis] = 0;
  }

  /// Whether a vector kernel can take `now` as it is.
  bool is_readable() const { return now.step == size || now.step == 0 || takes_step(*this, now.step); }

  /// Makes `now` the first plane of two axes, whose rows are along `inner`.
  SHAPECAST_INLINE void point_at(int outer, int inner) { now = {data, stride[inner], stride[outer]}; }
};

/// Tells the planner which inputs a kernel can step through.
inline void allow_steps(operand* inputs, slot_mask slots) {
  for (; slots != 0; slots &= slots - 1) inputs[__builtin_ctzll(slots)].may_step = true;
}

/// Computes `rows` rows of `length` results into operands[0].now, from the operands that follow.
using kernel_function = void(const void* program, const operand* operands, index_t rows, index_t length);

struct kernel {
  kernel_function* run;
  const void* program;
  int lanes;  // If above 1, every row is a run or a splat, and at least this long.
  int weight;
  kernel_function* run_short = nullptr;  // the same results from rows of any length and steps, with little set-up
  bool takes_whole_rows = false;         // its rows are those of the last axis, in order, and may be of any length
};

}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
