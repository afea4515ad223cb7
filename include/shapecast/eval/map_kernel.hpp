// The inner loops of element-wise work: the only code that is compiled once for each formula.
#pragma once

#include "shapecast/eval/operand.hpp"
#include "shapecast/eval/program.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {

/// Reads each input as a run or a splat, with no branch: a splat is a short buffer, and its mask holds the index at 0.
template <class Wide, class Inputs>
struct row_cursor;

template <class Wide, class... T>
struct row_cursor<Wide, input_types<T...>> {
  static constexpr std::size_t slots = sizeof...(T);
  struct alignas(cache_line) splat_buffer {
    std::byte bytes[Wide::size * Wide::lane_bytes];
  };

  template <class Abi, class U, int At>
  SHAPECAST_INLINE auto read() const {
    return simd::load<Abi>(static_cast<const U*>(data[At]) + (index & mask[At]));
  }

  template <std::size_t... K>
  SHAPECAST_INLINE void enter([[maybe_unused]] const operand* inputs, [[maybe_unused]] index_t row,
                              [[maybe_unused]] splat_buffer* splats, std::index_sequence<K...> /*slots*/) {
    ((data[K] = inputs[K].now.data + row * inputs[K].now.row_step, mask[K] = inputs[K].now.step == 0 ? 0 : -1), ...);
    ((mask[K] == 0 ? void(data[K] = fill(splats[K], static_cast<const T*>(data[K]))) : void()), ...);
  }

  template <class U>
  SHAPECAST_INLINE static const void* fill(splat_buffer& buffer, const U* value) {
    simd::store(reinterpret_cast<U*>(buffer.bytes), simd::splat<Wide>(read_value(value)));
    return buffer.bytes;
  }

  const void* data[slots + 1];
  index_t mask[slots + 1];
  index_t index;
};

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
/// one of the inputs.
template <class Wide, class Program, class Cursor, class T>
SHAPECAST_INLINE void map_row(const Program& program, Cursor& cursor, T* out, index_t length) {
  using narrow = typename Wide::single;
  using simd::store;
  const index_t body = length & -index_t{Wide::size};
  const index_t last = length - narrow::size;
  std::remove_cvref_t<decltype(program.template get<narrow, 0>(cursor))> held{};
  if (body != length) {
    cursor.index = last;
    for (index_t next = body;; next += narrow::size) {
      const auto result = program.template get<narrow, 0>(cursor);
      if (cursor.index == last) {
        held = result;
      } else {
        store(out + cursor.index, result);
      }
      if (next >= last) break;
      cursor.index = next;
    }
  }
#pragma GCC unroll 1
  for (cursor.index = 0; cursor.index < body; cursor.index += Wide::size) {
    store(out + cursor.index, program.template get<Wide, 0>(cursor));
  }
  if (body != length) store(out + last, held);
}

template <class Program>
void map_packs(const void* erased, const operand* operands, index_t rows, index_t length) {
  using cursor_type = row_cursor<wide_abi<Program>, typename Program::inputs>;
  const Program program = *static_cast<const Program*>(erased);
  typename cursor_type::splat_buffer splats[Program::slots + 1];
  for (index_t row = 0; row < rows; ++row) {
    cursor_type cursor;
    cursor.enter(operands + 1, row, splats, std::make_index_sequence<Program::slots>{});
    map_row<wide_abi<Program>>(program, cursor, operands[0].now.at<typename Program::value_type>(row), length);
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
