// The inner loops of element-wise work: the only code that is compiled once for each formula.
#pragma once

#include "shapecast/eval/operand.hpp"
#include "shapecast/eval/program.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {

/// Reads each input as a run or a splat. The branch between them is always predicted, and serves several registers.
template <int Slots>
struct row_cursor {
  SHAPECAST_INLINE explicit row_cursor(const operand* given) : inputs(given) {
#pragma GCC unroll 64
    for (int k = Slots - 1; k >= 0; --k) {
      data[k] = inputs[k].now.data;
      is_splat[k] = inputs[k].now.step == 0;
    }
  }

  template <class Abi, class T, int At>
  SHAPECAST_INLINE auto read() const {
    const auto* first = reinterpret_cast<const T*>(data[At]);
    return __builtin_expect(is_splat[At], false) ? simd::splat<Abi>(read_value(first)) : simd::load<Abi>(first + index);
  }

  SHAPECAST_INLINE void next_row() {
#pragma GCC unroll 64
    for (int k = 0; k < Slots; ++k) data[k] += inputs[k].now.row_step;
  }

  const operand* inputs;
  const std::byte* data[Slots + 1];
  bool is_splat[Slots + 1];
  index_t index = 0;
};

/// Where arithmetic fills the out-of-order window, the hardware alone fetches too late.
template <class Wide, class T>
SHAPECAST_INLINE void fetch_ahead(const T* now) {
  constexpr std::uintptr_t distance = 2048;
#pragma GCC unroll 4
  for (std::uintptr_t line = 0; line < Wide::size * sizeof(T); line += cache_line) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie past the end of the array
    simd::prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(now) + distance + line));
  }
}

template <bool Contiguous>
struct scalar_cursor {
  template <class Abi, class T, int At>
  SHAPECAST_INLINE decltype(auto) read() const {
    return read_value(Contiguous ? inputs[At].template at<const T>(row) + index
                                 : inputs[At].template at<const T>(row, index));
  }

  const stream* inputs;
  index_t row;
  index_t index;
};

/// One row of at least a pack. The last pack may overlap, so it is computed first and stored last: the output may be
/// one of the inputs. So is the first, if the body is to start at `head`. `lead` is the input to prefetch.
template <class Wide, class Program, class Cursor, class T>
SHAPECAST_INLINE void map_row(const Program& program, Cursor& cursor, T* out, index_t length,
                              [[maybe_unused]] const void* lead, index_t head = 0) {
  using narrow = typename Wide::single;
  using simd::store;
  const index_t body = head + ((length - head) & -index_t{Wide::size});
  const index_t last = length - narrow::size;
  std::remove_cvref_t<decltype(program.template get<narrow, 0>(cursor))> held{};
  auto held_first = held;
  const bool has_ends = body != length || head != 0;
  if (has_ends) {
    cursor.index = last;
    for (index_t next = body, unread = head;; unread = 0) {
      const auto result = program.template get<narrow, 0>(cursor);
      if (cursor.index == last) {
        held = result;
      } else if (cursor.index < head) {
        held_first = result;
      } else {
        store(out + cursor.index, result);
      }
      if (unread == 0 && next >= last) break;
      cursor.index = unread != 0 ? 0 : std::exchange(next, next + narrow::size);
    }
  }
#pragma GCC unroll 1
  for (cursor.index = head; cursor.index < body; cursor.index += Wide::size) {
    if constexpr (Program::weight >= static_cast<int>(cost::transcendental)) {
      fetch_ahead<Wide>(out + cursor.index);
      if constexpr (Program::slots > 0) fetch_ahead<Wide>(static_cast<const T*>(lead) + cursor.index);
    }
    store(out + cursor.index, program.template get<Wide, 0>(cursor));
  }
  if (has_ends) store(out + last, held);
  if (head != 0) store(out, held_first);
}

/// The first input that moves as the output does, or else the output.
SHAPECAST_PLANNING inline stream streaming_input(const operand* operands, int slots) {
  for (int k = 1; k <= slots; ++k) {
    if (operands[k].now.step == operands[0].now.step &&
        (operands[k].now.row_step == 0) == (operands[0].now.row_step == 0))
      return operands[k].now;
  }
  return operands[0].now;
}

template <class Program>
void map_packs(const void* erased, const operand* operands, index_t rows, index_t length) {
  using T = typename Program::value_type;
  const Program program = *static_cast<const Program*>(erased);
  const stream out = operands[0].now;
  stream lead = out;
  if constexpr (Program::weight >= static_cast<int>(cost::transcendental))
    lead = streaming_input(operands, Program::slots);
  row_cursor<Program::slots> cursor(operands + 1);
  for (index_t row = 0;; cursor.next_row()) {
    // In a long row, the body starts where the output is aligned, as the inputs then often are too.
    using abi = wide_abi<Program>;
    const std::uintptr_t gap = -reinterpret_cast<std::uintptr_t>(out.at<T>(row)) % (abi::lanes * sizeof(T));
    const index_t head = length >= 16 * abi::size ? static_cast<index_t>(gap / sizeof(T)) : 0;
    map_row<abi>(program, cursor, out.at<T>(row), length, lead.at<T>(row), head);
    if (++row == rows) break;
  }
}

/// Local copies of the streams, which no store through an output can change.
template <int Slots>
struct local_streams {
  SHAPECAST_INLINE explicit local_streams(const operand* operands) {
#pragma GCC unroll 16
    for (int k = 0; k <= Slots; ++k) of[k] = operands[k].now;
  }
  stream of[Slots + 1];
};

template <class Program, bool Contiguous>
SHAPECAST_INLINE void map_scalar_rows(const Program& program, const stream* streams, index_t rows, index_t length) {
  using T = typename Program::value_type;
  for (scalar_cursor<Contiguous> cursor{streams + 1, 0, 0}; cursor.row < rows; ++cursor.row) {
    for (cursor.index = 0; cursor.index < length; ++cursor.index) {
      write_value(Contiguous ? streams[0].at<T>(cursor.row) + cursor.index : streams[0].at<T>(cursor.row, cursor.index),
                  program.template get<void, 0>(cursor));
    }
  }
}

template <class Program>
void map_scalars(const void* erased, const operand* operands, index_t rows, index_t length) {
  const Program program = *static_cast<const Program*>(erased);
  const local_streams<Program::slots> streams(operands);
  if constexpr (number<typename Program::value_type>) {
    // The compiler may well vectorise this one.
    bool contiguous = true;
    for (int k = 0; k <= Program::slots; ++k) contiguous = contiguous && operands[k].now.step == operands[k].size;
    if (contiguous) return map_scalar_rows<Program, true>(program, streams.of, rows, length);
  }
  map_scalar_rows<Program, false>(program, streams.of, rows, length);
}

template <bool Vector, class Program>
SHAPECAST_INLINE kernel map_kernel(const Program& program) {
  if constexpr (Vector) {
    return {map_packs<Program>, &program, wide_abi<Program>::lanes};
  } else {
    return {map_scalars<Program>, &program, 1};
  }
}

}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
