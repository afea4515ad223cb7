// Runs a reduction over arrays in memory. operands[0] is the totals, with stride 0 on reduced axes, and operands[1]
// is the accumulator.
#pragma once

#include "shapecast/cpu/driver/sweep.hpp"
#include "shapecast/cpu/kernel/reduce.hpp"
#include "shapecast/plan/outer_reduce.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {

using finish_function = void(const void* reducer, const row_block& out, const row_block& totals, index_t rows,
                             index_t length, index_t span);

struct reduction {
  kernel outer_reduce;            // adds rows to a row of accumulators
  kernel_function* inner_reduce;  // reduces each row
  void (*merge)(const row_block& totals, const row_block& partials, index_t rows, index_t length);
  void (*merge_totals)(const row_block& totals, const row_block& others, index_t rows, index_t length);
  const std::byte* identity;
  index_t run_limit;
  axis_set axes;
  const void* reducer;
  index_t span;
  finish_function* finish_partials;  // turns a row of accumulators into results, if it was compiled
  bool has_no_totals = false;        // a row of accumulators takes the whole span
  bool finish_copies = false;
  index_t rows_per_step = 1;  // how many rows count as one towards `run_limit`

  // For a table, whose rows and columns come from different operands.
  kernel_function* register_tiled = nullptr;
  slot_mask column_inputs = 0;
  index_t table_width = 0;
  int row_axis = -1;
  int column_axis = -1;
  int depth_axis = -1;
  bool table_is_result = false;  // operands[0] is the result, and not totals
};

/// A row of accumulators, which joins the totals when it has taken enough, or when the totals change.
class partial_row {
 public:
  partial_row(const reduction& how, const loop_nest& nest, int fold, operand* operands, index_t capacity)
      : how_(how),
        nest_(nest),
        fold_(fold),
        operands_(operands),
        is_result_(how.has_no_totals && how.finish_copies &&
                   movement_of(operands[0].stride, operands[1].size, nest, fold) == movement::run),
        data_(is_result_ ? nullptr : operands[1].type->scratch(capacity)) {}

  /// Points the kernel at the accumulators for a block.
  SHAPECAST_PLANNING void accept(const block_walk& walk) {
    std::byte* totals = walk.corner(operands_[0]);
    const index_t steps = how_.rows_per_step == 1 ? walk.rows : divide_up(walk.rows, row_group);
    const bool restarts = totals != totals_ || walk.length > length_ || taken_ + steps > how_.run_limit;
    if (restarts) {
      flush();
      totals_ = totals;
      length_ = walk.length;
      for (int loop = 0; loop < fold_; ++loop) extent_[fold_ - 1 - loop] = walk.extent[loop];
    }
    taken_ += steps;
    operands_[0].now = operands_[1].now = {is_result_ ? totals : data_, operands_[1].size, 0};
    if (!restarts) return;
    const row_block identity{const_cast<std::byte*>(how_.identity), 0, 0};
    if (how_.outer_reduce.lanes > 1 && length_ >= how_.outer_reduce.lanes) {
      operands_[1].now = identity;
    } else {
      operands_[1].type->copy(operands_[1].now, identity, 1, length_);
    }
  }

  SHAPECAST_PLANNING void flush() {
    if (std::exchange(taken_, 0) == 0 || is_result_) return;
    const index_t size = operands_[1].size;
    if (fold_ == 1) return join({totals_, operands_[0].stride[nest_.axis[0]], 0}, {data_, size, 0}, 1, length_);
    strided sides[2];
    sides[0].data = data_;
    sides[1].data = totals_;
    fill_row_major(extent_, fold_, size, sides[0].stride);
    for (int loop = 0; loop < fold_; ++loop) sides[1].stride[fold_ - 1 - loop] = operands_[0].stride[nest_.axis[loop]];
    loop_nest nest;
    plan_strided(extent_, fold_, sides, nest);
    // The inner loop should be long, and better kept: merges into one total wait for each other.
    const auto merit = [&](int loop) {
      return nest.extent[loop] * (sides[1].stride[nest.axis[loop]] != 0 ? (loop == 0 ? 8 : 2) : 1);
    };
    for (int place = 0; place < 2; ++place) {
      int best = place;
      for (int loop = place + 1; loop < nest.depth; ++loop) best = merit(loop) > merit(best) ? loop : best;
      nest.sink(best, place);
    }
    for_each_plane(nest, sides, [&](const row_block* now) { join(now[1], now[0], nest.extent[1], nest.extent[0]); });
  }

 private:
  void join(const row_block& to, const row_block& partials, index_t rows, index_t length) const {
    if (!how_.has_no_totals) return how_.merge(to, partials, rows, length);
    how_.finish_partials(how_.reducer, to, partials, rows, length, how_.span);
  }

  const reduction& how_;
  const loop_nest& nest_;
  int fold_;
  operand* operands_;
  bool is_result_;  // the accumulators are the result's own memory
  std::byte* data_;
  std::byte* totals_ = nullptr;
  index_t length_ = 0;
  index_t taken_ = 0;
  index_t extent_[max_rank];
};

/// The input that has the most elements.
SHAPECAST_PLANNING inline int largest_input(const index_t* extents, int rank, const operand* operands, int count) {
  int guide = count == 3 ? 2 : 0;
  index_t most = 0;
  for (int k = 2; k < count && count > 3; ++k) {
    index_t elements = 1;
    for (int axis = 0; axis < rank; ++axis) elements *= operands[k].stride[axis] != 0 ? extents[axis] : 1;
    if (elements > most) guide = k;
    most = larger(most, elements);
  }
  return guide;
}

/// Whether each row of the inner loop is best reduced by itself. That ends in a sum across lanes, so short rows are
/// better added to each other first, or turned on their side.
SHAPECAST_PLANNING inline bool prefers_inner_reduce(const reduction& how, const loop_nest& nest,
                                                    const operand* operands) {
  const index_t lanes = how.outer_reduce.lanes;
  const index_t row = nest.extent[0];
  if (operands[0].stride[nest.axis[0]] != 0 || how.has_no_totals || row < lanes) return false;
  index_t alike = 1;  // rows that have the same total
  index_t rows = 1;
  for (int loop = 1; loop < nest.depth; rows *= nest.extent[loop++])
    alike *= operands[0].stride[nest.axis[loop]] == 0 ? nest.extent[loop] : 1;
  return lanes == 1 || rows <= 8 || row >= 32 * lanes || row >= larger(least_row_along, 12 * alike);
}

/// A small window of two axes goes through the kernel in one call, which keeps its accumulators in registers.
inline void take_planes(const reduction& how, loop_nest& planned, const blocking& blocks, operand* operands,
                        int count) {
  const int rows = blocks.fold;
  bool takes = how.has_no_totals && blocks.inside >= 2 && planned.extent[rows] <= largest_row_group &&
               blocks.rows == planned.extent[rows] && rows == 1 && planned.extent[0] >= how.outer_reduce.lanes;
  for (int k = 2; takes && k < count; ++k) {
    operand& op = operands[k];
    op.to_next_plane = op.stride[planned.axis[rows + 1]] - planned.extent[rows] * op.stride[planned.axis[rows]];
    takes = movement_of(op, planned, rows) != movement::packed;
  }
  operands[0].planes = takes ? std::exchange(planned.extent[rows + 1], 1) : 1;
}

inline void plan_reduced_loops(const index_t* extents, int rank, const operand* operands, int count, int guide,
                               loop_nest& nest) {
  plan_loops(extents, rank, operands, count, guide, nest);
  // Windows overlap, so a kept axis may be as contiguous as a reduced one. The longer is the better row.
  for (int loop = 1; loop < nest.depth; ++loop) {
    const index_t* strides = operands[guide].stride;
    if (strides[nest.axis[0]] != 0 && strides[nest.axis[loop]] == strides[nest.axis[0]] &&
        nest.extent[loop] > nest.extent[0])
      nest.sink(loop, 0);
  }
}

template <class = void>
SHAPECAST_PLANNING void sweep_reduction(const reduction& how, const index_t* extents, int rank, operand* operands,
                                        int count) {
  const scratch_scope scope;
  const int lanes = how.outer_reduce.lanes;
  const int first_packed = lanes == 1 ? count : 2;
  const int guide = largest_input(extents, rank, operands, count);
  // Turning a kept axis makes the merges scalar, which only a long reduction hides.
  const flip_negative_strides flipped(extents, rank, operands, count, guide,
                                      lanes == 1      ? 0
                                      : how.span >= 8 ? ~axis_set{0}
                                                      : how.axes);
  loop_nest nest;
  plan_reduced_loops(extents, rank, operands, count, guide, nest);
  if (prefers_inner_reduce(how, nest, operands)) {
    // No cut may be shorter than a pack.
    blocking blocks =
        lanes == 1 ? blocking{1, nest.extent[0], nest.extent[1]} : plan_rows(nest, operands + 2, count - 2);
    while (nest.extent[0] % blocks.columns != 0 && nest.extent[0] % blocks.columns < lanes) ++blocks.columns;
    block_walk walk(nest, blocks, operands, count, first_packed);
    do {
      how.inner_reduce(how.outer_reduce.program, operands, walk.rows, walk.length);
    } while (walk.next());
    return;
  }

  loop_nest planned;
  const blocking blocks = outer_reduce_planner(nest, operands, count, lanes, how.has_no_totals)
                              .lay_out(planned, how.run_limit * how.rows_per_step);
  take_planes(how, planned, blocks, operands, count);
  partial_row partials(how, planned, blocks.fold, operands, product(planned.extent, blocks.fold - 1) * blocks.columns);
  block_walk walk(planned, blocks, operands, count, first_packed);
  do {
    partials.accept(walk);
    run_block(how.outer_reduce, *operands[1].type, operands, count, walk.rows, walk.length);
  } while (walk.next());
  partials.flush();
}
SHAPECAST_COMPILED(void sweep_reduction(const reduction&, const index_t*, int, operand*, int));

/// One table. `corner` is where each operand starts.
SHAPECAST_PLANNING inline void sweep_table(const reduction& how, const index_t* extents, operand* operands, int count,
                                           std::byte* const* corner) {
  const index_t rows = extents[how.row_axis];
  const index_t columns = extents[how.column_axis];
  const index_t depth = extents[how.depth_axis];
  const index_t width = how.table_width;
  const row_block totals{corner[0], operands[0].stride[how.column_axis], operands[0].stride[how.row_axis]};
  const row_block partials{operands[1].buffer, operands[1].size, width * operands[1].size};
  operands[1].now = partials;
  for (index_t first = 0; first < depth; first += how.run_limit) {
    const index_t steps = smaller(how.run_limit, depth - first);
    for (index_t column = 0; column < columns; column += width) {
      const index_t valid = smaller(width, columns - column);
      for (int k = 2; k < count; ++k) {
        operand& op = operands[k];
        const index_t along = op.stride[how.depth_axis];
        std::byte* from = corner[k] + first * along;
        if (op.type->copy == nullptr) {
          op.now = {from, 0, 0};  // a slot that the kernel does not read
        } else if (contains(how.column_inputs, k - 2)) {
          const index_t across = op.stride[how.column_axis];
          op.now = {op.buffer, op.size, width * op.size};
          if (valid < width) op.type->copy(op.now, {from, 0, along}, steps, width);
          op.type->copy(op.now, {from + column * across, across, along}, steps, valid);
        } else if (along == op.size) {
          op.now = {from, op.size, op.stride[how.row_axis]};
        } else {
          op.now = {op.buffer, op.size, op.stride[how.row_axis] == 0 ? 0 : steps * op.size};
          if (column == 0)
            op.type->copy(op.now, {from, along, op.stride[how.row_axis]}, op.now.row_step == 0 ? 1 : rows, steps);
        }
      }
      for (index_t row = 0; row < rows; row += table_rows) {
        const index_t height = smaller(table_rows, rows - row);
        const row_block to{totals.at<std::byte>(row, column), totals.step, totals.row_step};
        const bool is_direct =
            how.table_is_result && height == table_rows && valid == width && to.step == partials.step;
        // Field by field: a wide copy would wait for the last tile's stores.
        operands[1].now.data = is_direct ? to.data : partials.data;
        operands[1].now.row_step = is_direct ? to.row_step : partials.row_step;
        how.register_tiled(how.outer_reduce.program, operands, height, steps);
        if (!is_direct) (how.table_is_result ? operands[1].type->copy : how.merge)(to, partials, height, valid);
        for (int k = 2; k < count; ++k)
          operands[k].now.data += contains(how.column_inputs, k - 2) ? 0 : height * operands[k].now.row_step;
      }
    }
  }
}

/// Tiles in registers and cache as a matrix product does.
template <class = void>
SHAPECAST_PLANNING void sweep_tables(const reduction& how, const index_t* extents, int rank, operand* operands,
                                     int count) {
  const scratch_scope scope;
  const index_t steps = smaller(how.run_limit, extents[how.depth_axis]);
  operands[1].buffer = operands[1].type->scratch(table_rows * how.table_width);
  for (int k = 2; k < count; ++k) {
    operand& op = operands[k];
    const bool is_column = contains(how.column_inputs, k - 2);
    if (op.type->copy != nullptr && (is_column || op.stride[how.depth_axis] != op.size))
      op.buffer = op.type->scratch(steps * (is_column ? how.table_width : extents[how.row_axis]));
  }
  index_t outer[max_rank];
  index_t index[max_rank] = {};
  for (int axis = 0; axis < rank; ++axis)
    outer[axis] = axis == how.row_axis || axis == how.column_axis || axis == how.depth_axis ? 1 : extents[axis];
  auto** corner = scratch_array<std::byte*>(count);
  do {
    for (int k = 0; k < count; ++k) corner[k] = operands[k].data + dot_product(index, operands[k].stride, rank);
    sweep_table(how, extents, operands, count, corner);
  } while (advance(index, outer, rank));
}
SHAPECAST_COMPILED(void sweep_tables(const reduction&, const index_t*, int, operand*, int));

}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
