// How a loop nest is cut into blocks of rows, in which every operand is a contiguous run or one repeated value.
#pragma once

#include "shapecast/plan/loops.hpp"

namespace shapecast::detail {

/// Rows shorter than this are folded together with the next loops.
inline constexpr index_t short_row = 16;
/// The elements of one operand in a block that goes through L1 scratch.
inline constexpr index_t block_elements = 2048;
/// A transposed operand is read in panels of this size, a cache line or two wide, so that the others still stream.
inline constexpr index_t panel_rows = 32;
inline constexpr index_t panel_columns = 1024;

/// The loops before `fold` make up a row, and loop `fold` counts rows. Only the last two may be cut.
struct blocking {
  int fold = 1;
  index_t columns = 0;  // of loop fold - 1
  index_t rows = 0;
};

/// How an operand moves along a row: in a run, not at all, or in a way that needs packing into scratch.
enum class movement { run, splat, packed };

constexpr movement movement_of(const index_t* strides, index_t size, const loop_nest& nest, int fold) {
  bool runs = true;
  bool stays = true;
  for (int loop = 0; loop < fold; size *= nest.extent[loop++]) {
    runs = runs && (strides[nest.axis[loop]] == size || nest.extent[loop] == 1);
    stays = stays && strides[nest.axis[loop]] == 0;
  }
  return runs ? movement::run : stays ? movement::splat : movement::packed;
}

template <class Operand>
concept has_layout = has_strides<Operand> && requires(const Operand& operand) {
  operand.size;
};

/// Rows made of several short loops.
constexpr blocking plan_fold(const loop_nest& nest) {
  int fold = 1;
  index_t inner = 1;
  while (fold < nest.depth && inner * nest.extent[fold - 1] < block_elements / 8) inner *= nest.extent[fold++ - 1];
  // Whole groups of packs leave the kernel no remainder.
  const index_t chunk = block_elements / inner;
  return {fold, smaller(chunk >= 32 ? chunk / 32 * 32 : chunk, nest.extent[fold - 1]), 1};
}

/// Rows made of the inner loop. It may move the loop along which a transposed operand is contiguous next to that.
template <has_layout Operand>
constexpr blocking plan_rows(loop_nest& nest, const Operand* operands, int count) {
  bool packs = false;
  for (int k = 0; k < count; ++k) {
    if (movement_of(operands[k].stride, operands[k].size, nest, 1) != movement::packed) continue;
    packs = true;
    for (int loop = 1; loop < nest.depth; ++loop) {
      if (magnitude(operands[k].stride[nest.axis[loop]]) != operands[k].size) continue;
      nest.sink(loop, 1);
      return {1, smaller(nest.extent[0], panel_columns), smaller(nest.extent[1], panel_rows)};
    }
  }
  if (!packs) return {1, nest.extent[0], nest.extent[1]};
  const index_t columns = smaller(nest.extent[0], block_elements);
  return {1, columns, smaller(nest.extent[1], block_elements / columns)};
}

template <has_layout Operand>
constexpr blocking plan_blocks(loop_nest& nest, const Operand* operands, int count, int lanes) {
  const bool short_rows = nest.extent[0] < larger(short_row, lanes) && nest.extent[1] > 1;
  const bool small_planes = nest.depth > 2 && nest.extent[0] * nest.extent[1] < 8 * short_row;
  return short_rows || small_planes ? plan_fold(nest) : plan_rows(nest, operands, count);
}

}  // namespace shapecast::detail
