// Plans a reduction that adds rows of its operand to a row of accumulators, which later joins the totals.
#pragma once

#include "shapecast/plan/blocks.hpp"

namespace shapecast::detail {

/// operands[0] is the totals, with stride 0 on the reduced axes, and the inputs start at operands[2].
template <has_layout Operand>
class outer_reduce_planner {
 public:
  /// The nest is in the inputs' memory order. With `keeps_only`, no reduced loop becomes part of the row.
  constexpr outer_reduce_planner(const loop_nest& nest, const Operand* operands, int count, index_t lanes,
                                 bool keeps_only)
      : nest_(nest), operands_(operands), count_(count), lanes_(lanes) {
    for (int loop = 0; loop < nest.depth; ++loop) (is_reduced(loop) ? reduced_left_ : kept_left_) *= nest.extent[loop];
    for (int loop = 0; loop < nest.depth; ++loop) {
      if (nest.extent[loop] == 1 || group_ > 0) continue;
      if (!is_reduced(loop)) {
        const bool is_wanted = length_ < 8 * lanes || (length_ < 32 * lanes && continues_row(loop));
        if (lanes > 1 ? is_wanted : row_ == 0) take(loop);
      } else if (!keeps_only && lanes > 1) {
        consider_reduced(loop);
      }
    }
  }

  /// Writes the loops of the row, then the reduced ones, then the rest.
  constexpr blocking lay_out(loop_nest& planned, index_t run_limit) const {
    int depth = 0;
    const auto add = [&](index_t extent, int axis) {
      planned.extent[depth] = extent;
      planned.axis[depth++] = axis;
    };
    const auto add_all = [&](auto chosen) {
      for (int loop = 0; loop < nest_.depth; ++loop) {
        if (nest_.extent[loop] > 1 && chosen(loop)) add(nest_.extent[loop], nest_.axis[loop]);
      }
    };
    add_all([&](int loop) { return contains(row_, loop); });
    if (depth == 0) add(1, unit_axis);
    blocking blocks{depth, 0, 1};
    add_all([&](int loop) { return !contains(row_, loop) && is_reduced(loop); });
    const int reduced_end = depth;
    add_all([&](int loop) { return !contains(row_, loop) && !is_reduced(loop); });
    planned.depth = depth > 2 ? depth : 2;
    while (depth <= planned.depth) add(1, unit_axis);

    const index_t inner = product(planned.extent, blocks.fold - 1);
    if (group_ > 0) {
      blocks.columns = group_;
      blocks.rows = run_limit;
      blocks.stacks = true;
    } else {
      for (int loop = blocks.fold + 1; loop < reduced_end; ++loop) {
        if (planned.extent[loop] > planned.extent[blocks.fold]) planned.sink(loop, blocks.fold);
      }
      blocks.inside = reduced_end - blocks.fold;
      blocks.rows = blocks.inside > 0 ? smaller(planned.extent[blocks.fold], run_limit) : 1;
    }
    bool packs = false;
    for (int k = 2; k < count_ && lanes_ > 1; ++k) {
      const index_t* strides = operands_[k].stride;
      packs = packs || (movement_of(operands_[k], planned, blocks.fold) == movement::packed &&
                        strides[planned.axis[blocks.fold - (blocks.stacks ? 1 : 0)]] != 0);
    }
    if (packs) blocks.rows = smaller(blocks.rows, blocks.stacks ? larger(2 * block_for(lanes_) / length_, 4) : 32);
    if (group_ == 0) {
      const index_t most = lanes_ == 1 ? block_elements
                           : packs     ? larger(2 * block_for(lanes_) / blocks.rows, 16 * lanes_)
                                       : block_for(lanes_);
      blocks.columns = even_cut(planned.extent[blocks.fold - 1], larger(most / inner, 1), divide_up(lanes_, inner));
    }
    return blocks;
  }

 private:
  constexpr bool is_reduced(int loop) const { return operands_[0].stride[nest_.axis[loop]] == 0; }

  constexpr void take(int loop) {
    row_ |= only(loop);
    length_ *= nest_.extent[loop];
    (is_reduced(loop) ? reduced_left_ : kept_left_) /= nest_.extent[loop];
  }

  /// Leaving a reduced loop in the row keeps the row contiguous, but leaves fewer rows to add before a merge.
  constexpr void consider_reduced(int loop) {
    const index_t extent = nest_.extent[loop];
    // The steps that fill a register, if the kept loops cannot.
    const index_t needed = length_ * kept_left_ < lanes_ ? divide_up(lanes_, length_) : 1;
    const index_t affordable = reduced_left_ / least_rows;
    if (length_ >= 16 * lanes_ && !(length_ < 64 * lanes_ && continues_row(loop))) return;
    // A row that is long enough has less to merge as it is, which counts if merges come often.
    if (length_ >= 4 * lanes_ && reduced_left_ <= 32) return;
    const index_t wanted = smaller(larger(length_ * reduced_left_ / 32, 12 * lanes_), 128 * lanes_);
    if (extent <= 2 * needed && needed > 1) return take(loop);
    if (extent <= affordable && length_ * extent <= 2 * wanted) return take(loop);

    // Groups of whole registers, whose stores the next row's loads can take as they are.
    index_t group = smaller(smaller(divide_up(wanted, length_), affordable), extent);
    const index_t step = larger(lanes_ / (length_ & -length_), 1);
    group = larger(group >= step                             ? group / step * step
                   : 2 * step <= extent && 2 * group >= step ? step
                                                             : group,
                   needed);
    if (group < 2 || length_ * group < lanes_ || (length_ * group < 4 * lanes_ && length_ * kept_left_ >= 4 * lanes_))
      return;
    row_ |= only(loop);
    length_ *= group_ = smaller(group, extent);
  }

  /// Whether no input would need packing if the row went on through this loop.
  constexpr bool continues_row(int loop) const {
    bool continues = row_ == first_axes(loop);
    for (int k = 2; continues && k < count_; ++k)
      continues = movement_of(operands_[k], nest_, loop + 1) != movement::packed;
    return continues;
  }

  const loop_nest& nest_;
  const Operand* operands_;
  int count_;
  index_t lanes_;
  axis_set row_ = 0;  // of loops
  index_t length_ = 1;
  index_t group_ = 0;  // if only this many steps of the row's last loop are in each row
  index_t reduced_left_ = 1;
  index_t kept_left_ = 1;
};

}  // namespace shapecast::detail
