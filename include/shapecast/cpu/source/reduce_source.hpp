// A reduction as a source. It streams its operand, and keeps only a tile of totals.
#pragma once

#include "shapecast/cpu/driver/reduce_sweep.hpp"
#include "shapecast/cpu/driver/stage.hpp"
#include "shapecast/expr/view.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {

class reduce_source final : public source {
 public:
  SHAPECAST_PLANNING reduce_source(const element_type& element, const index_t* extents, int given_rank,
                                   const index_t* operand_extents, int operand_rank, axis_set reduced,
                                   const element_type& total, int slots)
      : source("reduce", element, extents, given_rank),
        work(space_, operand_rank, scratch_array<operand>(slots + 1), slots + 1) {
    how.axes = reduced;
    how.span = 1;
    for (int axis = 0, own = 0; axis < operand_rank; ++axis) {
      space_[axis] = operand_extents[axis];
      how.span *= contains(reduced, axis) ? space_[axis] : 1;
      own_axis_[axis] = contains(reduced, axis) ? no_axis : own;
      own += rank == operand_rank || !contains(reduced, axis) ? 1 : 0;
    }
    work.operands[0].reset(total, nullptr);
    record_ = total.size;
    work.how = &how;
    inner = &work;
  }

  /// Call it once the inputs are bound and `how` is filled in.
  SHAPECAST_PLANNING void finish(const void* reducer, finish_function* finish_rows, const void* identity) {
    how.reducer = reducer;
    finish_ = finish_rows;
    identity_ = static_cast<const std::byte*>(identity);
    work.schedule(how.outer_reduce);
    if (how.register_tiled != nullptr) find_table();
    // Pieces of a tile add to the same results, so they need totals.
    is_one_run_ = is_one_run_ && !work.skips;
    how.has_no_totals = how.finish_partials != nullptr && how.span > 0 && !work.skips &&
                        size() >= 4 * index_t{work.lanes} &&
                        (how.span <= short_span || (how.depth_axis == no_axis && is_one_run_across()));
    if (how.has_no_totals) how.depth_axis = no_axis;
    for (int axis = 0; how.has_no_totals && axis < work.rank; ++axis) {
      if (own_axis_[axis] == no_axis) work.grain[axis] = space_[axis];
    }
    for (int axis = 0; axis < work.rank; ++axis) {
      if (own_axis_[axis] != no_axis)
        grain[own_axis_[axis]] = larger(work.grain[axis], axis == work.rank - 1 ? 256 : 1);
    }
  }

  /// From now on it also computes `others`, which reduce the same axes of operands of the same shape, each into its
  /// row-major array. They take each piece of their operands in turn, while it is in cache. Their totals lie side by
  /// side.
  SHAPECAST_PLANNING void lead(source* const* others, std::byte* const* results, int count) {
    parts = others;
    part_count = count;
    for (int i = 0; i < count; ++i) member(i + 1).result_ = results[i];
    for (int i = 0; i <= count; ++i) {
      reduce_source& own = member(i);
      own.how.has_no_totals = false;
      own.is_one_run_ = false;
      slot_ = larger(slot_, own.record_);
    }
    record_ = slot_ * (count + 1);
  }

  SHAPECAST_PLANNING void produce(const box& region, std::byte* out, const index_t* strides) override {
    if (reduce_at_once(region, out, strides)) return;
    if (how.has_no_totals) {
      if (was_split(region, out, strides, grain, tile_elements)) return;
      tile_walk walk(region, grain, tile_elements);
      do {
        if (!reduce_small_tile(region, walk.tile, out, strides))
          accumulate(walk.tile, out + region.offset_of(walk.tile, strides), strides);
      } while (walk.next());
      return;
    }
    if (was_split(region, out, strides, grain, tile_elements / 4)) return;
    tile_walk walk(region, grain, tile_elements / 4);
    do {
      const box& tile = walk.tile;
      if (reduce_small_tile(region, tile, out, strides)) continue;
      how.table_is_result =
          is_one_run_ && fills_table(tile.count[own_axis_[how.row_axis]], tile.count[own_axis_[how.column_axis]]);
      if (how.table_is_result) {
        accumulate(tile, out + region.offset_of(tile, strides), strides);
        continue;
      }
      strided sides[2];
      std::byte* totals = reserve(totals_, tile.size());
      fill_row_major(tile.count, rank, record_, sides[1].stride);
      clear(totals, tile.size());
      if (how.span > 0) accumulate(tile, totals, sides[1].stride);
      for (int i = 0; i <= part_count; ++i) {
        const reduce_source& own = member(i);
        for (int axis = 0; axis < rank; ++axis) sides[0].stride[axis] = strides[axis];
        if (i > 0) fill_row_major(extent, rank, own.type.size, sides[0].stride);
        sides[0].data = i > 0 ? own.result_ + dot_product(tile.start, sides[0].stride, rank)
                              : out + region.offset_of(tile, strides);
        sides[1].data = totals + i * slot_;
        loop_nest nest;
        plan_strided(tile.count, rank, sides, nest);
        for_each_plane(nest, sides, [&](const row_block* now) {
          own.finish_(own.how.reducer, now[0], now[1], nest.extent[1], nest.extent[0], how.span);
        });
      }
    } while (walk.next());
  }

  SHAPECAST_PLANNING void follow(const source& shared, axis_labels labels) override {
    int followed[max_rank];
    for (int axis = 0; axis < work.rank; ++axis)
      followed[axis] = own_axis_[axis] == no_axis ? no_axis : labels[own_axis_[axis]];
    work.follow(shared, followed);
  }

  stage work;
  reduction how{};

 private:
  /// Points the operands at a box, and plans its loops. Returns false if an input would need packing.
  bool point_at(const box& read, const index_t* strides, loop_nest& nest) {
    work.position(read);
    for (int axis = 0; axis < work.rank; ++axis) work.operands[0].stride[axis] = strides[axis];
    plan_loops(read.count, work.rank, work.operands, work.count, work.count - 1, nest);
    return point_if_plain(nest, work.operands + 2, work.count - 2);
  }

  bool is_reduced(const loop_nest& nest, int loop) const { return work.operands[0].stride[nest.axis[loop]] == 0; }

  /// The exit for a small job whose results are evenly spaced. It needs no tiles or blocks.
  SHAPECAST_PLANNING bool reduce_at_once(const box& region, std::byte* out, const index_t* strides) {
    const index_t count = region.size();
    if (part_count > 0 || work.is_tiled || how.depth_axis != no_axis || how.span < 2 ||
        how.span > tile_elements / count)
      return false;
    row_block results{out, type.size, 0};
    for (index_t axis = rank, inside = 1; axis-- > 0; inside *= region.count[axis]) {
      if (region.count[axis] == 1) continue;
      if (inside == 1) results.step = strides[axis];
      if (strides[axis] != inside * results.step) return false;
    }
    box read;
    index_t dense[max_rank], steps[max_rank];
    fill_row_major(region.count, rank, record_, dense);
    locate(region, dense, read, steps);
    loop_nest nest;
    const bool is_plain = point_at(read, steps, nest);
    const index_t row = nest.extent[0];
    if (is_plain && nest.depth == 2 && row == count && !is_reduced(nest, 0) && add_rows(results, count)) return true;

    const bool has_rows = is_plain && is_reduced(nest, 0) &&
                          (count * how.span <= few_elements * row || (nest.depth == 2 && row >= least_row_along));
    if (!has_rows) {
      if (!has_few_elements(nest)) return false;
      for (int loop = 1; loop < nest.depth; ++loop) {
        if (is_reduced(nest, loop) && (!is_reduced(nest, 0) || nest.extent[loop] > nest.extent[0])) nest.sink(loop, 0);
      }
    }
    const row_block totals{reserve(totals_, count), record_, 0};
    clear(work.operands[0].data = totals.data, count);
    run_planes(how.inner_reduce, how.outer_reduce.program, nest, work.operands, work.count);
    finish_(how.reducer, results, totals, 1, count, how.span);
    return true;
  }

  /// Adds up a plane whose rows lie along the results, if one row of accumulators can take it all.
  bool add_rows(const row_block& results, index_t count) {
    if (how.finish_partials == nullptr || count < work.lanes || count > block_elements ||
        how.span > how.run_limit * how.rows_per_step)
      return false;
    operand* const operands = work.operands;
    const bool is_result = how.finish_copies && results.step == operands[1].size;
    operands[0].now = {is_result ? results.data : reserve(totals_, count), operands[1].size, 0};
    operands[0].planes = 1;
    operands[1].now = {const_cast<std::byte*>(how.identity), 0, 0};
    how.outer_reduce.run(how.outer_reduce.program, operands, how.span, count);
    if (!is_result) how.finish_partials(how.reducer, results, operands[0].now, 1, count, how.span);
    return true;
  }

  /// A worker is given each tile as a region, so a small one must take that exit here too, to get the same bits.
  bool reduce_small_tile(const box& region, const box& tile, std::byte* out, const index_t* strides) {
    return tile.size() < region.size() && reduce_at_once(tile, out + region.offset_of(tile, strides), strides);
  }

  /// Whether the accumulators will lie along the last kept axis, and can take every element of their results in one
  /// run.
  bool is_one_run_across() const {
    int last = work.rank - 1;
    while (last >= 0 && contains(how.axes, last)) --last;
    bool runs =
        how.span <= smaller(how.run_limit, 4 * short_span) && last >= 0 && space_[last] >= 4 * index_t{work.lanes};
    for (int k = 2; runs && k < work.count; ++k) {
      const operand& op = work.operands[k];
      runs = op.from == nullptr && (op.stride[last] == op.size || op.stride[last] == 0);
    }
    return runs;
  }

  /// The box of the operand that a tile of results reads, and the results' strides over it.
  void locate(const box& tile, const index_t* own_strides, box& read, index_t* strides) const {
    read.cover(space_, work.rank);
    for (int axis = 0; axis < work.rank; ++axis) {
      const int own = own_axis_[axis];
      if (own != no_axis) read.set(axis, tile.start[own], tile.count[own]);
      strides[axis] = own == no_axis ? 0 : own_strides[own];
    }
  }

  SHAPECAST_PLANNING void accumulate(const box& tile, std::byte* totals, const index_t* own_strides) {
    box read;
    index_t strides[max_rank];
    locate(tile, own_strides, read, strides);
    const index_t budget = larger(chunk_elements, 256 * tile.size());
    read.size() < 2 * budget ? add(read, totals, strides) : add_chunks(read, budget, tile.size(), totals, strides);
  }

  /// This one, and then those that it leads.
  reduce_source& member(int i) const {
    return i == 0 ? const_cast<reduce_source&>(*this) : static_cast<reduce_source&>(*parts[i - 1]);
  }

  std::byte* reserve(tile_buffer& buffer, index_t count) const {
    return buffer.reserve(*work.operands[0].type, divide_up(count * record_, work.operands[0].size));
  }

  void clear(std::byte* totals, index_t count) const {
    for (int i = 0; i <= part_count; ++i) {
      member(i).work.operands[0].type->copy({totals + i * slot_, record_, 0},
                                            {const_cast<std::byte*>(member(i).identity_), 0, 0}, 1, count);
    }
  }

  /// The axis to cut: the outermost in memory, among those that are long enough.
  int chunk_axis(const box& read) const {
    const operand* guide = nullptr;
    for (int k = work.count; k-- > 2;) {
      bool spans = work.operands[k].from == nullptr;
      for (int axis = 0; spans && axis < work.rank; ++axis)
        spans = space_[axis] == 1 || work.operands[k].stride[axis] != 0;
      if (spans) guide = &work.operands[k];
    }
    int best = 0;
    for (int axis = 1; axis < work.rank; ++axis) {
      const index_t gain = smaller(read.count[axis], 16) - smaller(read.count[best], 16);
      if (gain > 0 ||
          (gain == 0 && guide != nullptr && magnitude(guide->stride[axis]) > magnitude(guide->stride[best])))
        best = axis;
    }
    return best;
  }

  /// Chunks that share totals each start from the identity, and are merged in order. Threads then change no bits.
  SHAPECAST_PLANNING void add_chunks(const box& read, index_t budget, index_t outputs, std::byte* totals,
                                     const index_t* strides) {
    const int axis = chunk_axis(read);
    const bool merges = contains(how.axes, axis);
    const index_t least = divide_up(merges ? budget : chunk_elements, read.size() / read.count[axis]);
    const index_t step = larger(work.grain[axis], least > 64 ? 64 : 1);
    const index_t length = divide_up(least, step) * step;
    const index_t chunks = divide_up(read.count[axis], length);
    const index_t wave = !merges ? chunks : workers != nullptr ? smaller(chunks, 128) : 1;
    const index_t size = record_;
    const index_t pitch = divide_up(outputs, 16) * 16;  // threads keep to their own cache lines
    std::byte* partials = merges ? reserve(partials_, wave * pitch) : nullptr;
    for (index_t done = 0; done < chunks; done += wave) {
      const index_t count = smaller(wave, chunks - done);
      share_out(
          workers, this, count, read.size() / chunks * count, [&](reduce_source* worker_copy, index_t i, index_t last) {
            for (box chunk = read; i < last; ++i) {
              const index_t first = (done + i) * length;
              chunk.set(axis, read.start[axis] + first, smaller(length, read.count[axis] - first));
              if (merges) worker_copy->clear(partials + i * pitch * size, outputs);
              worker_copy->add(chunk, merges ? partials + i * pitch * size : totals + first * strides[axis], strides);
            }
          });
      for (int i = 0; merges && i <= part_count; ++i)
        member(i).how.merge_totals({totals + i * slot_, size, 0}, {partials + i * slot_, size, pitch * size}, count,
                                   outputs);
    }
  }

  SHAPECAST_PLANNING void add(const box& read, std::byte* totals, const index_t* strides) {
    if (part_count == 0) return add_own(read, totals, strides);
    if (add_one_row(read, totals, strides)) return;
    // Accumulators that lie along the last axis should take many rows before they join the totals.
    index_t least[max_rank];
    for (int axis = 0; axis < work.rank; ++axis)
      least[axis] = larger(work.grain[axis], contains(how.axes, axis) && !contains(how.axes, work.rank - 1) ? 64 : 1);
    tile_walk walk(read, least, tile_elements);
    do {
      for (int i = 0; i <= part_count; ++i)
        member(i).add_own(walk.tile, totals + i * slot_ + read.offset_of(walk.tile, strides), strides);
    } while (walk.next());
  }

  /// If each member reads one plain row, their turns are so short that the hardware goes on fetching through them.
  bool add_one_row(const box& read, std::byte* totals, const index_t* strides) {
    const index_t length = read.size();
    for (int i = 0; i <= part_count; ++i) {
      reduce_source& own = member(i);
      loop_nest nest;
      if (length < 2 * shared_turn || own.work.is_tiled || !own.point_at(read, strides, nest) ||
          nest.extent[0] != length || !own.is_reduced(nest, 0))
        return false;
      own.work.operands[0].now = {totals + i * slot_, 0, 0};
    }
    for (index_t left = length, turn = 0; left > 0; left -= turn) {
      turn = left < 2 * shared_turn ? left : shared_turn;
      // All but the first find their turn in cache, which would leave memory idle. So each fetches a share of a later
      // one.
      const row_block& lead = work.operands[work.count - 1].now;
      const auto share = static_cast<std::uintptr_t>(shared_turn * larger(lead.step, 0) / (part_count + 1));
      std::uintptr_t ahead = range_of(lead.data, 2 * shared_turn * lead.step).last;
      for (int i = 0; i <= part_count; ++i) {
        const reduce_source& own = member(i);
        for (const std::uintptr_t end = ahead + share; ahead < end; ahead += cache_line) simd::prefetch(ahead);
        own.how.inner_reduce(own.how.outer_reduce.program, own.work.operands, 1, turn);
        for (int k = 2; k < own.work.count; ++k) own.work.operands[k].now.data += turn * own.work.operands[k].now.step;
      }
    }
    return true;
  }

  SHAPECAST_PLANNING void add_own(const box& read, std::byte* totals, const index_t* strides) {
    work.for_each_tile(read, totals, strides, [&](const index_t* extents) {
      const bool is_register_tiled =
          how.table_is_result ||
          (how.depth_axis != no_axis && fills_table(extents[how.row_axis], extents[how.column_axis]));
      (is_register_tiled ? sweep_tables<> : sweep_reduction<>)(how, extents, work.rank, work.operands, work.count);
    });
  }

  bool fills_table(index_t rows, index_t columns) const { return rows > 1 && table_packs * columns >= how.table_width; }

  /// Looks for a kept axis that only the column inputs move along, and one that only the others do.
  void find_table() {
    int rows = no_axis;
    int columns = no_axis;
    int depth = no_axis;
    for (int axis = 0; axis < work.rank; ++axis) {
      bool moves[2] = {};
      for (int k = 2; k < work.count; ++k)
        moves[contains(how.column_inputs, k - 2) ? 1 : 0] |= work.moves(work.operands[k], axis);
      int& longest = contains(how.axes, axis) ? depth : moves[0] ? rows : columns;
      if ((contains(how.axes, axis) || moves[0] != moves[1]) && (longest == no_axis || space_[axis] >= space_[longest]))
        longest = axis;
    }
    if (rows == no_axis || columns == no_axis || depth == no_axis) return;
    how.row_axis = rows;
    how.column_axis = columns;
    how.depth_axis = depth;
    is_one_run_ = how.finish_copies && how.span > 0 && how.span == space_[depth] && how.span <= how.run_limit;
    // Enough rows to pay for packing the columns. A consumer may want whole rows, so more would multiply its scratch.
    work.grain[rows] = larger(work.grain[rows], (is_one_run_ ? 64 : 32) * table_rows);
    work.grain[columns] = larger(work.grain[columns], 128);
    work.grain[depth] = larger(work.grain[depth], 1024);
  }

  index_t space_[max_rank];  // the operand's extents
  int own_axis_[max_rank];   // the result's axis for each of the operand's
  finish_function* finish_ = nullptr;
  const std::byte* identity_ = nullptr;
  bool is_one_run_ = false;  // a table needs no totals, as its accumulators are the results
  index_t record_;           // the bytes of the totals of one result, those of the reductions that it leads included
  index_t slot_ = 0;         // how far apart those are
  std::byte* result_ = nullptr;  // if it is led
  tile_buffer totals_;
  tile_buffer partials_;
};

}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
