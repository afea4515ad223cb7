// The inner loops of reductions.
#pragma once

#include "shapecast/cpu/kernel/map.hpp"
#include "shapecast/lower/step.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {

/// Reads the inputs of a step program, after its accumulator.
template <class Program, slot_mask Splats = 0>
using step_cursor = row_cursor<Program::slots - 1, (stepping_inputs<Program> >> 1), Splats>;

template <class Reducer, class Total, class A>
SHAPECAST_INLINE void merge_into(Total* total, const A& partial) {
  *total = Reducer::merge(*total, static_cast<Total>(partial));
}

/// How many rows are taken at a time. More would be too many streams for the prefetcher.
inline constexpr index_t row_group = 4;
inline constexpr index_t largest_row_group = row_group + row_group / 2;

/// Whether each group of rows is summed apart. An accumulator then counts a group as one element of its run.
template <class Reducer, class A>
inline constexpr bool sums_groups_apart = role_of<Reducer> == role::accumulate&& simd::packable_float<real_t<A>>;

/// A step program, taken through a group of rows while the accumulators stay in registers.
template <class Reducer, class Program, slot_mask Splats>
struct over_rows {
  static constexpr int slots = 0;
  static constexpr int weight = 0;

  struct cursor_type {
    row_cursor<1> so_far;
    step_cursor<Program, Splats> rest;
    index_t rows;
    index_t spacing;  // in rows
    index_t planes;
    index_t index;
  };

  template <class Abi, int At>
  SHAPECAST_INLINE auto get(const cursor_type& cursor) const {
    auto start = cursor.so_far;
    auto row = cursor.rest;
    start.index = row.index = cursor.index;
    using A = typename Program::value_type;
    constexpr bool apart = sums_groups_apart<Reducer, A>;
    auto so_far = apart ? simd::splat<Abi>(Reducer::template identity<A>()) : start.template read<Abi, A, 0>();
    index_t planes = cursor.planes;
#pragma GCC unroll 1
    do {
      index_t left = cursor.rows;
#pragma GCC unroll 1
      do {
        so_far = step<Abi>(program, so_far, row);
        row.next_row(cursor.spacing);
        --left;
      } while (left > 0);
      if (--planes > 0) row.next_plane();
    } while (planes > 0);
    if constexpr (apart) so_far = Reducer::merge(start.template read<Abi, A, 0>(), so_far);
    return so_far;
  }

  Program program;
};

/// A weighted step is one instruction for each register, so it takes twice the accumulators to hide its latency.
template <class Program, class Wide = wide_abi<Program>>
using window_abi = simd::abi<Wide::lanes, Wide::lane_bytes, 2 * Wide::count>;

/// Adds rows to a row of accumulators, which start as operands[1] and end in operands[0].
template <class Reducer, class Program, slot_mask Splats = 0>
void accumulate_packs(const void* erased, const operand* operands, index_t rows, index_t length) {
  using A = typename Program::value_type;
  using wide = wide_abi<Program>;
  const over_rows<Reducer, Program, Splats> program{*static_cast<const Program*>(erased)};
  typename over_rows<Reducer, Program, Splats>::cursor_type cursor{
      row_cursor<1>(operands + 1), step_cursor<Program, Splats>(operands + 2), 0, 0, operands[0].planes, 0};
  // The rows of a group lie far apart, so that each starts a long stream. An odd spacing spreads them over the cache.
  const index_t groups = rows < 4 * row_group ? 0 : (rows / row_group - 1) | 1;
  for (index_t turn = 0; rows > 0; rows -= cursor.rows, ++turn) {
    cursor.spacing = turn < groups ? groups : 1;
    cursor.rows = turn < groups || rows > largest_row_group ? row_group : rows;
    A* const out = operands[0].now.at<A>(0);
    if constexpr (Splats != 0) {
      map_overlapping<window_abi<Program>>(program, cursor, out, 0, length);
    } else {
      map_span<wide>(program, cursor, out, 0, body_end<wide>(0, length), length, {});
    }
    cursor.so_far = row_cursor<1>(operands);
    cursor.rest.next_row(turn + 1 < groups ? 1 : (cursor.rows - 1) * cursor.spacing + 1);
  }
}

/// The same where the inputs in Weights are likely to be splats, and the others runs, as in a sum over windows. Knowing
/// that lets each load be part of its multiplication.
template <class Reducer, class Program, slot_mask Weights>
void accumulate_weighted(const void* erased, const operand* operands, index_t rows, index_t length) {
  bool holds = length >= window_abi<Program>::size;
  for (int k = 0; k < Program::slots - 1; ++k)
    holds = holds && operands[k + 2].now.step == (contains(Weights, k) ? 0 : operands[k + 2].size);
  (holds ? accumulate_packs<Reducer, Program, Weights> : accumulate_packs<Reducer, Program>)(erased, operands, rows,
                                                                                             length);
}

/// Merges a row that fills at least a register into a total.
template <class Reducer, class Total, class Program, class Cursor>
SHAPECAST_INLINE void reduce_span(const Program& program, Cursor& cursor, index_t length, Total* total) {
  using A = typename Program::value_type;
  using wide = wide_abi<Program>;
  using narrow = typename wide::single;
  using lane = std::make_signed_t<unsigned_of_size<wide::lane_bytes>>;
  const auto merge = [](const auto& a, const auto& b) SHAPECAST_LAMBDA_INLINE { return Reducer::merge(a, b); };
  const A identity = Reducer::template identity<A>();
  const index_t body = length & -index_t{wide::size};
  auto last = simd::splat<narrow>(identity);
  for (cursor.index = 0; cursor.index < body;) {
    auto so_far = simd::splat<wide>(identity);
    const index_t stop = smaller(body, cursor.index + run_limit<A, Total> * wide::size);
#pragma GCC unroll 1
    for (; cursor.index < stop; cursor.index += wide::size) so_far = step<wide>(program, so_far, cursor);
    last = simd::reduce_registers<0, wide::count>(so_far, merge);
    if (stop < body) merge_into<Reducer>(total, simd::reduce(last, merge));
  }
#pragma GCC unroll 1
  for (index_t next = body; next < length; next += narrow::size) {
    // The last pack overlaps the one before, and leaves those lanes out.
    cursor.index = smaller(next, length - narrow::size);
    const auto fresh =
        simd::ge(simd::iota<narrow, lane>(), simd::splat<narrow>(static_cast<lane>(next - cursor.index)));
    last = simd::select(fresh, step<narrow>(program, last, cursor), last);
  }
  merge_into<Reducer>(total, simd::reduce(last, merge));
}

/// Merges a row into a total, an element at a time.
template <class Reducer, class Total, class Program, class Cursor>
SHAPECAST_INLINE void reduce_elements(const Program& program, Cursor& cursor, index_t length, Total* total) {
  using A = typename Program::value_type;
  for (cursor.index = 0; cursor.index < length;) {
    A so_far = Reducer::template identity<A>();
    for (const index_t stop = smaller(length, cursor.index + run_limit<A, Total>); cursor.index < stop; ++cursor.index)
      so_far = step<void>(program, so_far, cursor);
    merge_into<Reducer>(total, so_far);
  }
}

template <class Reducer, class Total, class Program, class Cursor>
SHAPECAST_INLINE void reduce_row(const Program& program, Cursor& cursor, index_t length, Total* total) {
  length < wide_abi<Program>::lanes ? reduce_elements<Reducer>(program, cursor, length, total)
                                    : reduce_span<Reducer>(program, cursor, length, total);
}

/// Reduces each row to one total. Rows at other steps than a kernel's go an element at a time.
template <class Reducer, class Total, class Program>
void reduce_packs(const void* erased, const operand* operands, index_t rows, index_t length) {
  const Program program = *static_cast<const Program*>(erased);
  step_cursor<Program> cursor(operands + 2);
  bool takes_registers = length >= wide_abi<Program>::lanes;
  for (int k = 2; k <= Program::slots; ++k) takes_registers = takes_registers && operands[k].is_readable();
  for (index_t row = 0; row < rows; ++row) {
    if (row > 0) cursor.next_row();
    auto* total = operands[0].now.at<Total>(row);
    takes_registers ? reduce_span<Reducer>(program, cursor, length, total)
                    : reduce_elements<Reducer>(program, cursor, length, total);
  }
}

template <class Reducer, class Total, class Program>
void reduce_scalars(const void* erased, const operand* operands, index_t rows, index_t length) {
  const Program program = *static_cast<const Program*>(erased);
  const local_blocks<Program::slots> blocks(operands);
  for (scalar_cursor<false> cursor{blocks.of + 2, 0, 0}; cursor.row < rows; ++cursor.row)
    reduce_elements<Reducer>(program, cursor, length, blocks.of[0].template at<Total>(cursor.row));
}

/// Merges rows of partial results into their totals.
template <class Reducer, class Total, class A, bool Vector>
void merge_rows(const row_block& target, const row_block& origin, index_t rows, index_t length) {
  const row_block totals = target;
  const row_block partials = origin;
  for (index_t row = 0; row < rows; ++row) {
    index_t i = 0;
    if constexpr (Vector) {
      using abi = simd::widest_abi<Total>;
      Total* to = totals.at<Total>(row);
      const A* from = partials.at<A>(row);
      for (; totals.step == sizeof(Total) && partials.step == sizeof(A) && i + abi::size <= length; i += abi::size) {
        simd::store(to + i, Reducer::merge(simd::load<abi>(to + i), simd::convert<Total>(simd::load<abi>(from + i))));
      }
    }
    if constexpr (simd::packable<Total>) {
      if (totals.step == 0) {
        Total so_far = *totals.at<Total>(row);
        for (; i < length; ++i) merge_into<Reducer>(&so_far, *partials.at<A>(row, i));
        *totals.at<Total>(row) = so_far;
      }
    }
    for (; i < length; ++i) merge_into<Reducer>(totals.at<Total>(row, i), *partials.at<A>(row, i));
  }
}

/// Of a program's inputs, those likely to vary along the columns of a table, as in f(row, column): the second of each
/// two that meet. The guess is checked before it is used.
template <class Program>
struct column_inputs {
  static constexpr int operands = Program::slots > 0 ? 1 : 0;
  static constexpr slot_mask set = 0;
};
template <class Op, std::size_t... I, class... Parts>
struct column_inputs<applied<Op, std::index_sequence<I...>, Parts...>> {
  static constexpr int operands = (0 + ... + column_inputs<Parts>::operands);
  static constexpr slot_mask set = [] {
    slot_mask found = 0;
    int slot = 0;
    int singles = 0;
    const auto add = [&](int own_operands, slot_mask own, int slots) {
      if (slot + slots < 64) found |= (own_operands == 1 && ++singles == 2 ? first_axes(slots) : own) << slot;
      slot += slots;
    };
    (add(column_inputs<Parts>::operands, column_inputs<Parts>::set, Parts::slots), ...);
    return found;
  }();
};

/// A register tile of a table: as many accumulators as leave room for the operands.
inline constexpr int table_rows = 5;
inline constexpr int table_packs = simd::register_count / 8;

template <slot_mask Columns>
struct table_cursor {
  template <class Abi, class T, int At>
  SHAPECAST_INLINE auto read() const {
    if constexpr (contains(Columns, At)) {
      return simd::load<Abi>(reinterpret_cast<const T*>(data[At]) + depth * Abi::size);
    } else {
      return simd::splat<Abi>(read_value(reinterpret_cast<const T*>(data[At]) + depth));
    }
  }

  const std::byte* const* data;
  index_t depth;
};

/// Reduces `depth` steps for table_rows rows and one panel of columns. Column inputs are packed panels; the others are
/// contiguous along the reduction, and `row_step` apart. Rows past the last repeat it.
template <class Reducer, slot_mask Columns, class Program>
void reduce_register_tile(const void* erased, const operand* operands, index_t rows, index_t depth) {
  using A = typename Program::value_type;
  using abi = simd::abi<simd::register_bytes / Program::lane_bytes, Program::lane_bytes, table_packs>;
  constexpr int slots = Program::slots - 1;
  const Program program = *static_cast<const Program*>(erased);
  [&]<int... R>(std::integer_sequence<int, R...>) SHAPECAST_LAMBDA_INLINE {
    const std::byte* data[table_rows][slots];
#pragma GCC unroll 8
    for (int k = 0; k < slots; ++k)
      ((data[R][k] = operands[k + 2].now.template at<std::byte>(contains(Columns, k) ? 0 : smaller(R, rows - 1))), ...);
    const row_block& out = operands[1].now;
    (fetch_pack<abi, A>(reinterpret_cast<std::uintptr_t>(out.at<A>(R)), 0), ...);
    simd::pack<A, abi> so_far[] = {(void(R), simd::splat<abi>(Reducer::template identity<A>()))...};
#pragma GCC unroll 1
    for (index_t k = 0; k < depth; ++k)
      ((so_far[R] = step<abi>(program, so_far[R], table_cursor<Columns>{data[R], k})), ...);
    A* const first[] = {out.at<A>(R)...};
    (simd::store(first[R], so_far[R]), ...);
  }
  (std::make_integer_sequence<int, table_rows>{});
}

}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
