// Runs a kernel over arrays in memory.
#pragma once

#include "shapecast/cpu/driver/block_walk.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {

/// Rows shorter than a pack go through the same kernel, padded with their last element.
SHAPECAST_PLANNING inline void run_padded(const kernel& k, const element_type& result, operand* operands, int count,
                                          index_t rows, index_t length) {
  constexpr index_t pad = 2 * cache_line;
  const scratch_scope scope;
  auto* original = scratch_array<row_block>(count);
  auto* buffers = scratch_array<std::byte>(count * pad);
  for (int i = 0; i < count; ++i) original[i] = operands[i].now;
  for (index_t row = 0; row < rows; ++row) {
    for (int i = 0; i < count; ++i) {
      operand& op = operands[i];
      op.now = {original[i].at<std::byte>(row), 0, 0};
      const bool is_input = i > 0 && !op.is_written;
      if (is_input && (original[i].step == 0 || length == 1)) continue;
      const row_block padded{buffers + i * pad, i > 0 ? op.size : result.size, 0};
      if (is_input) {
        op.type->copy(padded, {original[i].at<std::byte>(row, length - 1), 0, 0}, 1, k.lanes);
        op.type->copy(padded, {op.now.data, original[i].step, 0}, 1, length - 1);
      }
      op.now = padded;
    }
    k.run(k.program, operands, 1, k.lanes);
    result.copy({original[0].at<std::byte>(row), result.size, 0}, operands[0].now, 1, length);
    for (int i = count - 1; operands[i].is_written; --i)
      operands[i].type->copy({original[i].at<std::byte>(row), operands[i].size, 0}, operands[i].now, 1, length);
  }
  for (int i = 0; i < count; ++i) operands[i].now = original[i];
}

/// A reduction's kernel writes accumulators, whose type may not be that of operands[0].
inline void run_block(const kernel& k, const element_type& result, operand* operands, int count, index_t rows,
                      index_t length) {
  if (length < k.lanes) return run_padded(k, result, operands, count, rows, length);
  k.run(k.program, operands, rows, length);
}

/// Scalar kernels take any steps, so nothing is packed for them.
inline blocking plan_sweep(int lanes, loop_nest& nest, const operand* operands, int count) {
  if (lanes == 1) return {1, nest.extent[0], nest.extent[1]};
  return plan_blocks(nest, operands, count, lanes);
}

/// While it lives, the operands go backwards along the axes that would take `guide` down through memory.
class flip_negative_strides {
 public:
  /// Only the axes in `allowed` are turned.
  SHAPECAST_INLINE flip_negative_strides(const index_t* extents, int rank, operand* operands, int count, int guide,
                                         axis_set allowed)
      : extents_(extents), operands_(operands), count_(count) {
    for (int axis = 0; axis < rank; ++axis) axes_ |= operands[guide].stride[axis] < 0 ? only(axis) & allowed : 0;
    if (axes_ != 0) turn();
  }
  flip_negative_strides(const flip_negative_strides&) = delete;
  flip_negative_strides& operator=(const flip_negative_strides&) = delete;
  ~flip_negative_strides() {
    if (axes_ != 0) turn();
  }

 private:
  SHAPECAST_PLANNING void turn() const {
    for (axis_set left = axes_; left != 0; left &= left - 1) {
      const int axis = __builtin_ctzll(left);
      for (operand* op = operands_; op != operands_ + count_; ++op) {
        op->data += (extents_[axis] - 1) * op->stride[axis];
        op->stride[axis] = -op->stride[axis];
      }
    }
  }

  const index_t* extents_;
  operand* operands_;
  int count_;
  axis_set axes_ = 0;
};

/// Points the operands at the first plane. Returns false if one would need packing.
inline bool point_if_plain(const loop_nest& nest, operand* operands, int count) {
  bool is_plain = true;
  for (int i = 0; i < count; ++i) {
    operands[i].point_at(nest.axis[1], nest.axis[0]);
    is_plain = is_plain && operands[i].is_readable();
  }
  return is_plain;
}

/// Moves the longest of the loops from `place` on to there.
inline void sink_longest(loop_nest& nest, int place) {
  int longest = place;
  for (int loop = place + 1; loop < nest.depth; ++loop)
    longest = nest.extent[loop] > nest.extent[longest] ? loop : longest;
  nest.sink(longest, place);
}

/// Gives a kernel the operands as they lie: rows of the inner loop, along the longest of the others.
SHAPECAST_PLANNING inline void run_planes(kernel_function* run, const void* program, loop_nest& nest, operand* operands,
                                          int count) {
  if (nest.depth > 2) sink_longest(nest, 1);
  for (int i = 0; i < count; ++i) operands[i].point_at(nest.axis[1], nest.axis[0]);
  index_t at[max_rank + 1];
  for (int loop = 2; loop < nest.depth; ++loop) at[loop] = 0;
  for (int loop = 0; loop < nest.depth;) {
    run(program, operands, nest.extent[1], nest.extent[0]);
    for (loop = 2; loop < nest.depth; at[loop++] = 0) {
      const index_t move = ++at[loop] < nest.extent[loop] ? 1 : 1 - nest.extent[loop];
      for (int i = 0; i < count; ++i) operands[i].now.data += move * operands[i].stride[nest.axis[loop]];
      if (move == 1) break;
    }
  }
}

/// Points the operands at a plane whose rows are along `inner`. Returns its kernel, or null if one would need packing.
SHAPECAST_INLINE kernel_function* point_at_plane(const kernel& k, int outer, int inner, index_t row, operand* operands,
                                                 int count) {
  bool is_short = k.run_short != nullptr && row <= pack_registers * index_t{k.lanes};
  for (operand* op = operands; op != operands + count; ++op) {
    op->point_at(outer, inner);
    if (op->now.step == op->size || op->now.step == 0) continue;
    if (!takes_step(*op, op->now.step)) return nullptr;
    is_short = false;
  }
  return is_short ? k.run_short : k.run;
}

/// A few rows, of `size` elements in all, have nothing to gain from a plan. Nor have the rows of a row program.
SHAPECAST_INLINE bool run_few_rows(const kernel& k, const index_t* extents, int rank, index_t size, operand* operands,
                                   int count) {
  if (rank != 1 && rank != 2) return false;
  const index_t row = extents[rank - 1];
  if (!k.takes_whole_rows && (row < k.lanes || size > smaller(short_row * row, block_elements))) return false;
  kernel_function* run = point_at_plane(k, rank == 2 ? 0 : unit_axis, rank - 1, row, operands, count);
  if (run != nullptr) run(k.program, operands, rank == 2 ? extents[0] : 1, row);
  return run != nullptr;
}

/// The same for planned loops whose rows need no packing, unless folding them into longer ones would pay.
inline bool run_unpacked(const kernel& k, loop_nest& nest, operand* operands, int count) {
  const index_t row = nest.extent[0], rows = nest.extent[1];
  if (row < k.lanes) return false;
  kernel_function* run = point_at_plane(k, nest.axis[1], nest.axis[0], row, operands, count);
  if (run == nullptr) return false;
  if (nest.depth > 2 || (rows > 1 && may_fold(row, rows, k.lanes))) {
    // Folding packs a periodic operand once, and any other for every block. The loops change order only within a tile.
    const bool is_periodic = nest.depth == 2 && !repacks(nest, operands, count, 2, 1);
    const index_t most = is_periodic ? most_unfolded_registers * k.lanes : tile_elements;
    if (run != k.run_short || product(nest.extent, nest.depth) > most) return false;
  }
  nest.depth == 2 ? run(k.program, operands, rows, row) : run_planes(run, k.program, nest, operands, count);
  return true;
}

/// Whether packing would take longer than computing each element alone.
inline bool has_few_elements(const loop_nest& nest) {
  return product(nest.extent, nest.depth) <= few_elements * (nest.depth == 2 ? 2 : 4);
}

/// Loops whose innermost is the last axis, whole.
inline void plan_whole_rows(const index_t* extents, int rank, const operand* operands, int count, loop_nest& nest) {
  plan_loops(extents, rank - 1, operands, count, 0, nest);
  if (nest.extent[nest.depth - 1] > 1) ++nest.depth;
  nest.extent[nest.depth] = 1;
  nest.axis[nest.depth] = unit_axis;
  nest.extent[nest.depth - 1] = extents[rank - 1];
  nest.axis[nest.depth - 1] = rank - 1;
  nest.sink(nest.depth - 1, 0);
}

SHAPECAST_PLANNING inline void sweep_whole_rows(const kernel& k, const index_t* extents, int rank, operand* operands,
                                                int count) {
  loop_nest nest;
  plan_whole_rows(extents, rank, operands, count, nest);
  const index_t length = nest.extent[0];
  const bool is_plain = point_if_plain(nest, operands, count);
  if (is_plain && nest.depth == 2) return k.run(k.program, operands, nest.extent[1], length);
  const index_t rows =
      is_plain ? nest.extent[1] : smaller(nest.extent[1], smaller(divide_up(tile_elements, length), panel_rows));
  const scratch_scope scope;
  block_walk walk(nest, {1, length, rows}, operands, count, 0);
  do {
    k.run(k.program, operands, walk.rows, length);
    walk.unpack();
  } while (walk.next());
}

/// Computes every element of operands[0]. No extent may be zero.
template <class = void>
SHAPECAST_PLANNING void sweep(const kernel& k, const index_t* extents, int rank, operand* operands, int count) {
  if (k.takes_whole_rows) return sweep_whole_rows(k, extents, rank, operands, count);
  const flip_negative_strides flipped(extents, rank, operands, count, 0, ~axis_set{0});
  loop_nest nest;
  plan_loops(extents, rank, operands, count, 0, nest);
  if (run_unpacked(k, nest, operands, count)) return;
  if (k.run_short != nullptr && has_few_elements(nest)) {
    sink_longest(nest, 0);
    return run_planes(k.run_short, k.program, nest, operands, count);
  }
  const blocking blocks = plan_sweep(k.lanes, nest, operands, count);
  const scratch_scope scope;
  block_walk walk(nest, blocks, operands, count, k.lanes == 1 ? count : 0);
  do {
    run_block(k, *operands[0].type, operands, count, walk.rows, walk.length);
    walk.unpack();
  } while (walk.next());
}
SHAPECAST_COMPILED(void sweep(const kernel&, const index_t*, int, operand*, int));

}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
