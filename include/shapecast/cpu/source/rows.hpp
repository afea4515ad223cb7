// Runs a row program whose rows are static: each block of them is a static statement, with the batch in its lanes.
#pragma once

#include "shapecast/cpu/direct/one_loop.hpp"
#include "shapecast/cpu/direct/statement.hpp"
#include "shapecast/cpu/driver/reads.hpp"
#include "shapecast/lower/rows.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {

template <class S, int Depth, index_t Rows>
using tuned_cut = row_cut<S, Depth, Rows, most_block_products, longest_block_row>;

/// The first cut that leaves rows which are static, and not too large.
template <class S>
constexpr int shallowest_cut() {
  int depth = S::static_rank;
  for (index_t size = 1; depth > 1 && S::static_extents[depth - 1] > 0; --depth) {
    if (S::static_extents[depth - 1] > row_block_work / size) break;
    size *= S::static_extents[depth - 1];
  }
  return depth;
}

template <class Node, int Depth = shallowest_cut<shape_of<Node>>()>
constexpr auto find_row_cut() {
  using S = shape_of<Node>;
  if constexpr (Depth > S::static_rank) {
    return no_block{};
  } else if constexpr (constexpr index_t extent = S::static_extents[Depth - 1];
                       extent == 0 || extent == 1 || !are_blocks<row_block_of<Node, tuned_cut<S, Depth, 1>>>) {
    return find_row_cut<Node, Depth + 1>();
  } else {
    using one = row_block_of<Node, tuned_cut<S, Depth, 1>>;
    constexpr stage_cost each = local_statement<one>::root::cost;
    if constexpr (each.work > (shape_of<one>::static_size == 1 ? longest_block_row : 4 * row_block_work)) {
      return find_row_cut<Node, Depth + 1>();
    } else {
      // A stage that shuffles another's results waits for their stores, which takes more rows to hide.
      constexpr index_t most = larger(most_block_rows * (each.local_bytes > 0 ? 2 : 1),
                                      simd::register_bytes / index_t{sizeof(value_of<Node>)});
      constexpr index_t fit =
          smaller(row_block_work / larger(each.work, 1), most_local_bytes / 2 / (each.local_bytes + 1));
      constexpr auto rows =
          static_cast<index_t>(std::bit_floor(static_cast<std::size_t>(larger(smaller(fit, most), 1))));
      return tuned_cut < S, Depth, extent == dyn ? rows : smaller(rows, extent) > {};
    }
  }
}

/// Element-wise work gains from blocks only if its rows are too short for the driver's kernels.
template <class Node, class S = shape_of<Node>>
concept has_short_rows = S::static_rank >= 2 && S::static_extents[S::static_rank - 1] > 1 &&
                         S::static_extents[S::static_rank - 1] < longest_block_row && !lies_flat<Node, S>;

template <class Node, class S = shape_of<Node>>
concept has_row_program = S::static_rank >= 1 && S::static_rank <= most_static_axes && !Node::traits.observable &&
                          (!Node::traits.direct || has_short_rows<Node>)&&are_blocks<decltype(find_row_cut<Node>())> &&
                          local_statement<row_block_of<Node, decltype(find_row_cut<Node>())>>::is_modest;

class row_source final : public source {
 public:
  /// Writes `count` blocks from an index on, row-major.
  using block_function = void(const void* node, const index_t* first, index_t count, void* out);

  /// If it `overlaps` the destination, it computes rows before it writes them.
  SHAPECAST_PLANNING row_source(const element_type& element, const index_t* extents, int given_rank, int depth,
                                index_t rows, index_t work, const void* node, block_function* run, bool overlaps)
      : source("row program", element, extents, given_rank),
        depth_(depth),
        overlaps_(overlaps),
        node_(node),
        run_(run) {
    for (int axis = depth_ - 1; axis < rank; ++axis) grain[axis] = axis < depth_ ? rows : extent[axis];
    runs_blocks = true;
    indivisible = first_axes(rank) & ~first_axes(depth_);
    effort = smaller(size() / product(grain, rank), PTRDIFF_MAX / work) * work;
  }

  SHAPECAST_PLANNING void produce(const box& region, std::byte* out, const index_t* strides) override {
    if (was_split(region, out, strides, grain, tile_elements)) return;
    const int last = depth_ - 1;
    const index_t rows = grain[last];
    index_t own[max_rank];
    fill_row_major(grain, rank, type.size, own);
    bool is_dense = true;
    for (int axis = last; axis < rank; ++axis) is_dense = is_dense && (extent[axis] == 1 || strides[axis] == own[axis]);
    const index_t block = product(grain, rank);

    box part;  // of the region, that one call computes
    part.copy(region);
    for (int axis = 0; axis < last; ++axis) part.count[axis] = 1;
    const index_t begin = region.start[last], end = begin + region.count[last];
    for (int axis = 0; axis >= 0;) {
      index_t first[max_rank];
      for (int outer = 0; outer < last; ++outer) first[outer] = part.start[outer];
      part.start[last] = begin;
      std::byte* line = out + region.offset_of(part, strides);
      for (index_t from = begin; from < end; from += part.count[last]) {
        // Blocks start at the same rows whatever is asked for. The last may overlap the one before.
        first[last] = smaller(from - from % rows, extent[last] - rows);
        const bool is_whole = first[last] == from && end - from >= rows;
        const bool is_direct = is_whole && is_dense && !overlaps_;
        const index_t count =
            !is_whole ? 1 : smaller((end - from) / rows, is_direct ? end : divide_up(block_elements, block));
        part.count[last] = smaller(first[last] + count * rows, end) - from;
        std::byte* to = line + (from - begin) * strides[last];
        std::byte* computed = is_direct ? to : aside_.reserve(type, count * block);
        run_(node_, first, count, computed);
        computed += (from - first[last]) * own[last];
        if (!is_dense) copy_array(type, part.count, rank, to, strides, computed, own);
        if (is_dense && !is_direct)
          __builtin_memcpy(to, computed, static_cast<std::size_t>(part.count[last] * own[last]));
      }
      for (axis = last - 1; axis >= 0 && ++part.start[axis] == region.start[axis] + region.count[axis]; --axis)
        part.start[axis] = region.start[axis];
    }
  }

 private:
  int depth_;
  bool overlaps_;
  const void* node_;
  block_function* run_;
  tile_buffer aside_;
};

template <class Node, class Cut>
void run_row_blocks(const void* node, const index_t* first, index_t count, void* __restrict result) {
  block_start start{first};
  auto block = row_block_maker<Cut>::of(*static_cast<const Node*>(node), start);
  auto* out = static_cast<value_of<Node>*>(result);
  direct_back_end back_end;
  while (true) {
    local_statement<decltype(block)>::root::run(block, back_end, out);
    if (--count == 0) return;
    move_to_next_block(block);
    out += shape_of<decltype(block)>::static_size;
  }
}

using row_source_maker = source*(const void* node, context& shared);

template <class Node>
source* make_row_source(const void* erased, context& shared) {
  using cut = decltype(find_row_cut<Node>());
  const Node& node = *static_cast<const Node*>(erased);
  if (node.size() == 0 || node.extent(cut::depth - 1) < cut::rows) return nullptr;
  // Each step of the outer axes starts the blocks anew, and the driver can fold element-wise work across those.
  const auto& extents = node.shape().extents();
  const index_t line = product(extents.data() + cut::depth - 1, node.rank() - cut::depth + 1);
  if (Node::traits.direct && line < few_elements && line < node.size()) return nullptr;
  const index_t origin[most_static_axes] = {};
  block_start start{origin};
  row_block_maker<cut>::of(node, start);
  bool overlaps = false;
  bool strays = false;
  const auto note = [&]<class Leaf>(const Leaf& leaf, path way) {
    const address_range read = range_in(leaf);
    if (!shared.destination.overlaps(read)) return true;
    // Each block repeats a reduction of a small leaf, and so reads all of its rows.
    strays = strays || way == path::any || (way == path::same_row && leaf.size() <= most_scalar_work) ||
             !Leaf::is_contiguous || !(leaf.shape() == node.shape()) || read.first != shared.destination.first ||
             read.last != shared.destination.last;
    return overlaps = true;
  };
  if (start.is_stretched || !all_leaves(node, note)) return nullptr;
  shared.overlaps += overlaps ? 1 : 0;
  auto* made = scratch_new<row_source>(element_type_of<value_of<Node>>, node.shape().extents().data(), node.rank(),
                                       cut::depth, cut::rows, local_statement<row_block_of<Node, cut>>::root::cost.work,
                                       &node, run_row_blocks<Node, cut>, overlaps);
  made->reads_own_rows = !strays;
  return made;
}

}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
