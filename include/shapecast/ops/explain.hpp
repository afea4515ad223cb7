// Describes how an expression would be evaluated, by planning it as evaluation does.
#pragma once

#include <string>

#include "shapecast/cpu/direct/printer.hpp"
#include "shapecast/cpu/driver/reduce_sweep.hpp"
#include "shapecast/tensor/tensor.hpp"

namespace shapecast {
namespace detail {
inline namespace SHAPECAST_ISA {

template <class Text = std::string>
class explainer {
 public:
  /// `wanted` is the box that the source is asked for at a time, and `kept` whether that goes into scratch.
  void describe(source& from, const box& wanted, bool kept, int depth) {
    message line;
    line << from.name << " " << shape_text{from.extent, from.rank};
    if (kept && !from.is_shared && from.data == nullptr) {
      const index_t bytes = wanted.size() * from.type.size;
      scratch += bytes;
      wanted.size() == from.size() ? line << ", staged once"
                                   : line << ", staged in tiles of " << shape_text{wanted.count, wanted.rank};
      line << " (" << bytes << " bytes)";
    }
    add(depth, line);
    if (wanted.size() > 0) describe_parts(from, wanted, depth);
  }

  /// The stages that each block of a row program runs.
  template <class Node>
  void describe_block(const Node& node) {
    const index_t origin[most_static_axes] = {};
    block_start start{origin};
    const auto block = row_block_maker<decltype(find_row_cut<Node>())>::of(node, start);
    stage_printer<explainer> printer{*this};
    local_statement<std::remove_const_t<decltype(block)>>::root::run(block, printer,
                                                                     static_cast<value_of<Node>*>(nullptr));
  }

  void add(int depth, const message& line) {
    text.append(2 * static_cast<std::size_t>(depth), ' ').append(line.c_str()).append(1, '\n');
  }

  Text text;
  index_t scratch = 0;

 private:
  void describe_parts(source& from, const box& wanted, int depth) {
    if (from.runs_blocks)
      return add(depth + 1, message() << "planned at compile time, in blocks of " << shape_text{from.grain, from.rank});
    if (from.inner != nullptr) return describe(*const_cast<stage*>(from.inner), from, wanted, depth + 1);
    for (int i = 0; i < from.part_count; ++i) {
      source& part = *from.parts[i];
      box all;
      all.cover(part.extent, part.rank);
      if (all.size() > 0 && part.data == nullptr) all.copy(tile_walk(all, part.grain, tile_elements).tile);
      describe(part, all, from.keeps_first_part && i == 0, depth + 1);
    }
  }

  void describe(stage& work, const source& owner, const box& wanted, int depth) {
    box region;
    region.cover(work.extent, work.rank);
    const axis_set reduced = work.how != nullptr ? work.how->axes : first_axes(work.rank) & ~first_axes(owner.rank);
    for (int axis = 0, own = 0; axis < work.rank; ++axis) {
      if (!contains(reduced, axis)) region.count[axis] = smaller(wanted.count[own], work.extent[axis]);
      own += owner.rank == work.rank || !contains(reduced, axis) ? 1 : 0;
    }
    if (region.size() == 0) return;
    const tile_walk tiles(region, work.grain, work.is_tiled ? tile_elements : PTRDIFF_MAX);
    const tile_walk walk(tiles.tile, work.skips ? work.longest_piece : tiles.tile.count, 1);
    index_t step = work.operands[0].size;
    for (int axis = work.rank; axis-- > 0;) {
      work.operands[0].stride[axis] = contains(reduced, axis) ? 0 : step;
      step *= contains(reduced, axis) ? 1 : region.count[axis];
    }
    auto* needed = scratch_array<box>(work.count);
    for (int k = 1; k < work.count; ++k) {
      operand& op = work.operands[k];
      if (op.from == nullptr) continue;
      work.needed_box(op, walk.tile, needed[k]);
      op.from->widen(needed[k], op.from->indivisible);
      if (op.from->data == nullptr) fill_row_major(needed[k].count, op.from->rank, op.size, op.from->stride);
      work.take_strides(op);
    }
    describe_loops(work, walk.tile, depth);
    for (int k = 1; k < work.count; ++k) {
      if (work.operands[k].from != nullptr) describe(*work.operands[k].from, needed[k], true, depth);
    }
  }

  static message width(int lanes) { return lanes > 1 ? message() << "SIMD width " << lanes : message() << "scalar"; }

  void describe_loops(const stage& work, const box& tile, int depth) {
    loop_nest nest;
    blocking blocks;
    message line;
    if (work.is_product)
      return add(depth, line << "loops: matrix kernel over " << shape_text{tile.count, tile.rank} << ", SIMD width "
                             << work.lanes);
    if (work.takes_whole_rows) {
      plan_whole_rows(tile.count, work.rank, work.operands, work.count, nest);
      blocks = {1, nest.extent[0], 1};
    } else if (work.how == nullptr) {
      // The exits are given a kernel that does nothing, to learn whether they take the job.
      kernel_function* const idle = [](const void*, const operand*, index_t, index_t) {};
      const kernel probe{idle, nullptr, work.lanes, 0, work.runs_short ? idle : nullptr};
      if (depth == 1 && !work.reads_sources &&
          run_few_rows(probe, tile.count, work.rank, tile.size(), work.operands, work.count))
        return add(depth, line << "loops: " << shape_text{tile.count, tile.rank} << " as they lie, "
                               << width(work.lanes).c_str());
      plan_loops(tile.count, work.rank, work.operands, work.count, 0, nest);
      if (!run_unpacked(probe, nest, work.operands, work.count)) {
        if (work.runs_short && has_few_elements(nest)) return add(depth, line << "element by element: " << tile.size());
        blocks = plan_sweep(work.lanes, nest, work.operands, work.count);
      }
    } else if (work.how->depth_axis >= 0) {
      return add(depth, line << "loops: register tiles of " << table_rows << " x " << work.how->table_width
                             << ", SIMD width " << work.lanes);
    } else {
      plan_reduced_loops(tile.count, work.rank, work.operands, work.count,
                         largest_input(tile.count, work.rank, work.operands, work.count), nest);
      line << (prefers_inner_reduce(*work.how, nest, work.operands) ? "along rows; " : "across rows; ");
    }
    line << "loops: ";
    for (int loop = nest.depth; loop-- > 0;) {
      if (loop == 0 || nest.extent[loop] > 1) line << nest.extent[loop] << (loop > 0 ? " x " : "");
    }
    const index_t length = product(nest.extent, blocks.fold - 1) * blocks.columns;
    if (blocks.fold > 1) line << ", folded into rows of " << length;
    line << ", " << width(work.lanes).c_str();
    const char* separator = "; inputs: ";
    for (int k = work.how != nullptr ? 2 : 1; k < work.count; ++k) {
      const operand& op = work.operands[k];
      if (op.type->copy == nullptr || op.is_written) continue;
      const movement move = movement_of(op, nest, blocks.fold);
      line << separator
           << (move == movement::run                        ? "run"
               : move == movement::splat                    ? "splat"
               : move == movement::packed && work.lanes > 1 ? "packed"
                                                            : "strided");
      if (move == movement::packed && work.lanes > 1)
        scratch += length * (blocks.stacks ? 1 : smaller(blocks.rows, panel_rows)) * op.size;
      separator = ", ";
    }
    add(depth, line);
  }
};

}  // namespace SHAPECAST_ISA
}  // namespace detail

inline namespace SHAPECAST_ISA {

/// The loops, SIMD width, staging and scratch that evaluating `e` into a tensor would use. The text is for people.
template <expression E>
std::string explain(const E& e) {
  using namespace detail;  // NOLINT(google-build-using-namespace)
  using node_type = node_of<const E&>;
  using S = shape_of<E>;
  using planned = statement<tensor_view<value_of<E>, S>, node_type, true>;
  explainer<std::conditional_t<true, std::string, E>> out;
  const auto& node = capture(e);
  if constexpr (planned::is_direct) {
    out.add(0, message() << "planned at compile time, with " << planned::root::cost.local_bytes
                         << " bytes of local arrays");
    stage_printer<decltype(out)> printer{out};
    planned::root::run(node, printer, static_cast<value_of<E>*>(nullptr));
  } else {
    const scratch_scope scope;
    context shared;
    shared.is_explaining = true;
    source& root = stored_expression<node_type>
                       ? make_source(node, shared)
                       : erase_node(node).as_source(node.shape().extents().data(), node.rank(), shared);
    box all_elements;
    all_elements.cover(root.extent, root.rank);
    if constexpr (has_one_loop<tensor_view<value_of<E>, S>, node_type>) {
      if (takes_one_loop(node, node.size())) return "one loop, with no plan\nscratch: about 0 bytes\n";
    }
    out.describe(root, all_elements, false, 0);
    if constexpr (has_row_program<node_type>) {
      if (root.runs_blocks) out.describe_block(node);
    }
  }
  out.add(0, message() << "scratch: about " << out.scratch << " bytes");
  return out.text;
}

}  // namespace SHAPECAST_ISA
}  // namespace shapecast
