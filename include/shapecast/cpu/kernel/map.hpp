// The inner loops of element-wise work, which are compiled once for each formula.
#pragma once

#include "shapecast/cpu/kernel/operand.hpp"
#include "shapecast/lower/program.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {

/// Reads each input as a run or a splat. The branch between them is always predicted, and serves several registers.
/// A buffer of the repeated value would cost loads, and a kernel for each combination would mean 2^N of them.
/// Those in Stepping may also go backwards, or in steps of 2. If any are in Splats, those are known to be splats and
/// the others runs.
template <int Slots, slot_mask Stepping = 0, slot_mask Splats = 0>
struct row_cursor {
  SHAPECAST_INLINE explicit row_cursor(const operand* given) : inputs(given) {
#pragma GCC unroll 64
    for (int k = Slots - 1; k >= 0; --k) {
      data[k] = inputs[k].now.data;
      step[k] = inputs[k].now.step;
    }
  }

  template <class Abi, class T, int At>
  SHAPECAST_INLINE auto read() const {
    const auto* first = reinterpret_cast<const T*>(data[At]);
    if constexpr (std::is_void_v<Abi>) {
      return read_value(reinterpret_cast<const T*>(data[At] + index * step[At]));
    } else if constexpr (Splats != 0) {
      return contains(Splats, At) ? simd::splat<Abi>(read_value(first)) : simd::load<Abi>(first + index);
    } else if constexpr (At < 64 && contains(Stepping, At % 64)) {
      if (__builtin_expect(step[At] == sizeof(T), true)) return simd::load<Abi>(first + index);
      if (step[At] > 0) return simd::load_every<2, Abi>(first + 2 * index);
      return step[At] < 0 ? simd::load_every<-1, Abi>(first - index) : simd::splat<Abi>(read_value(first));
    } else {
      return __builtin_expect(step[At] == 0, false) ? simd::splat<Abi>(read_value(first))
                                                    : simd::load<Abi>(first + index);
    }
  }

  template <class T, int At>
  SHAPECAST_INLINE T* address() const {
    return reinterpret_cast<T*>(const_cast<std::byte*>(data[At])) + index;
  }

  SHAPECAST_INLINE void next_row(index_t rows = 1) {
#pragma GCC unroll 64
    for (int k = 0; k < Slots; ++k) data[k] += rows * inputs[k].now.row_step;
  }

  SHAPECAST_INLINE void next_plane() {
#pragma GCC unroll 64
    for (int k = 0; k < Slots; ++k) data[k] += inputs[k].to_next_plane;
  }

  const operand* inputs;
  const std::byte* data[Slots + 1];
  index_t step[Slots + 1];
  index_t index = 0;
};

/// Prefetches a pack of T.
template <class Wide, class T>
SHAPECAST_INLINE void fetch_pack(std::uintptr_t first, index_t index) {
#pragma GCC unroll 4
  for (std::uintptr_t line = 0; line < Wide::size * sizeof(T); line += cache_line)
    simd::prefetch(first + static_cast<std::uintptr_t>(index) * sizeof(T) + line);
}

template <bool Contiguous>
struct scalar_cursor {
  template <class Abi, class T, int At>
  SHAPECAST_INLINE decltype(auto) read() const {
    return read_value(Contiguous ? inputs[At].template at<const T>(row) + index
                                 : inputs[At].template at<const T>(row, index));
  }

  const row_block* inputs;
  index_t row;
  index_t index;
};

/// Where the whole packs from `first` stop, so that what is left before `end` is nothing, or at least a register.
template <class Wide>
SHAPECAST_INLINE constexpr index_t body_end(index_t first, index_t end) {
  const index_t left = (end - first) & (Wide::size - 1);
  return end - (left != 0 && left < Wide::lanes ? left + Wide::size : left);
}

/// The last pack overlaps the one before, and the output may be an input. So each is stored one step late.
template <class Abi, class Program, class Cursor, class T>
SHAPECAST_INLINE void map_overlapping(const Program& program, Cursor& cursor, T* out, index_t first, index_t end) {
  using simd::store_in_order;
  const index_t last = end - Abi::size;
  std::remove_cvref_t<decltype(program.template get<Abi, 0>(cursor))> held{};
  index_t next = first;
#pragma GCC unroll 1
  do {
    cursor.index = next < last ? next : last;
    auto result = program.template get<Abi, 0>(cursor);
    if (next != first) store_in_order(out + next - Abi::size, held);
    held = result;
    next += Abi::size;
  } while (next < end);
  store_in_order(out + last, held);
}

/// The elements of a row from `first` to `end`: whole packs up to `body`, and then registers. They go in order:
/// reading the end of a row early throws the hardware's prefetcher off.
template <class Wide, class Program, class Cursor, class T>
SHAPECAST_INLINE void map_span(const Program& program, Cursor& cursor, T* out, index_t first, index_t body, index_t end,
                               [[maybe_unused]] const lookahead& ahead) {
  using simd::store_in_order;
#pragma GCC unroll 1
  for (cursor.index = first; cursor.index < body; cursor.index += Wide::size) {
    if constexpr (Program::weight >= static_cast<int>(cost::transcendental)) {
      fetch_pack<Wide, T>(ahead.address[0], cursor.index);
      fetch_pack<Wide, T>(ahead.address[1], cursor.index);
    }
    store_in_order(out + cursor.index, program.template get<Wide, 0>(cursor));
  }
  if (body != end) map_overlapping<typename Wide::single>(program, cursor, out, body, end);
}

/// The output, and the first input that moves as it does.
SHAPECAST_PLANNING inline lookahead plan_lookahead(const operand* operands, int slots) {
  const row_block& out = operands[0].now;
  const row_block* lead = &out;
  for (int k = slots; k > 0; --k) {
    const row_block& in = operands[k].now;
    if (in.step == out.step && (in.row_step == 0) == (out.row_step == 0)) lead = &in;
  }
  lookahead ahead = lookahead::of(out.data, lead->data);
  ahead.row_step[0] = out.row_step;
  ahead.row_step[1] = lead->row_step;
  return ahead;
}

template <class Program>
SHAPECAST_INLINE lookahead lookahead_for([[maybe_unused]] const operand* operands) {
  if constexpr (Program::weight >= static_cast<int>(cost::transcendental)) {
    return plan_lookahead(operands, Program::slots);
  } else {
    return {};
  }
}

template <class Program>
void map_packs(const void* erased, const operand* operands, index_t rows, index_t length) {
  using T = typename Program::value_type;
  const Program program = *static_cast<const Program*>(erased);
  const row_block out = operands[0].now;
  lookahead ahead = lookahead_for<Program>(operands);
  row_cursor<Program::slots, stepping_inputs<Program>> cursor(operands + 1);
  using abi = wide_abi<Program>;
  T* row = out.at<T>(0);
  // Long rows are cut where the output is aligned, as the inputs then often are too.
  const auto gap = static_cast<index_t>(-reinterpret_cast<std::uintptr_t>(row) / sizeof(T) % abi::lanes);
  const index_t cut = length >= 16 * abi::size && gap != 0 ? gap + abi::lanes : 0;
  const index_t body = body_end<abi>(cut, length);
  for (bool head = cut != 0;; head = !head && cut != 0) {
    map_span<abi>(program, cursor, row, cut, head ? 0 : body, head ? cut : length, ahead);
    if (head) continue;
    if (--rows == 0) return;
    row = reinterpret_cast<T*>(reinterpret_cast<std::byte*>(row) + out.row_step);
    ahead.next_row();
    cursor.next_row();
  }
}

/// Local copies of the operands' blocks, which no store through an output can change.
template <int Slots>
struct local_blocks {
  SHAPECAST_INLINE explicit local_blocks(const operand* operands) {
#pragma GCC unroll 16
    for (int k = 0; k <= Slots; ++k) of[k] = operands[k].now;
  }
  row_block of[Slots + 1];
};

template <class Program, bool Contiguous>
SHAPECAST_INLINE void map_scalar_rows(const Program& program, const row_block* blocks, index_t rows, index_t length) {
  using T = typename Program::value_type;
  for (scalar_cursor<Contiguous> cursor{blocks + 1, 0, 0}; cursor.row < rows; ++cursor.row) {
    for (cursor.index = 0; cursor.index < length; ++cursor.index) {
      write_value(Contiguous ? blocks[0].at<T>(cursor.row) + cursor.index : blocks[0].at<T>(cursor.row, cursor.index),
                  program.template get<void, 0>(cursor));
    }
  }
}

template <class Program>
void map_scalars(const void* erased, const operand* operands, index_t rows, index_t length) {
  const Program program = *static_cast<const Program*>(erased);
  const local_blocks<Program::slots> blocks(operands);
  if constexpr (number<typename Program::value_type>) {
    // The compiler may well vectorise this one.
    bool contiguous = true;
    for (int k = 0; k <= Program::slots; ++k) contiguous = contiguous && operands[k].now.step == operands[k].size;
    if (contiguous) return map_scalar_rows<Program, true>(program, blocks.of, rows, length);
  }
  map_scalar_rows<Program, false>(program, blocks.of, rows, length);
}

/// Reads a whole row as one pack, whose last registers overlap.
template <int Slots>
struct short_cursor : row_cursor<Slots> {
  template <class Abi, class T, int At>
  SHAPECAST_INLINE auto read() const {
    const auto* first = reinterpret_cast<const T*>(this->data[At]);
    return this->step[At] == 0 ? simd::splat<Abi>(read_value(first)) : load<Abi>(first, typename Abi::registers{});
  }

  template <class Abi, class T, int... R>
  SHAPECAST_INLINE simd::pack<T, Abi> load(const T* first, simd::indices<R...> /*registers*/) const {
    return {{simd::load<typename Abi::single>(first + place(R * Abi::lanes)).reg[0]...}};
  }

  template <class Abi, class T, int... R>
  SHAPECAST_INLINE void store(T* first, const simd::indexed<T, Abi, R...>& values) const {
    (simd::store(first + place(R * Abi::lanes), simd::pack<T, typename Abi::single>{{values.reg[R]}}), ...);
  }

  SHAPECAST_INLINE index_t place(index_t wanted) const { return wanted == 0 ? 0 : smaller(wanted, last); }

  index_t last;  // where the last register starts
};

/// For short rows of a cheap program, at any steps. Runs and splats that fill a register take one step for each row.
template <class Program>
void map_short(const void* erased, const operand* operands, index_t rows, index_t length) {
  using T = typename Program::value_type;
  using single = typename wide_abi<Program>::single;
  const Program program = *static_cast<const Program*>(erased);
  row_block out = operands[0].now;
  row_cursor<Program::slots> cursor(operands + 1);
  bool takes_registers = length >= single::size && length <= pack_registers * single::size && out.step == sizeof(T);
#pragma GCC unroll 16
  for (int k = 0; k < Program::slots; ++k)
    takes_registers = takes_registers && (cursor.step[k] == operands[k + 1].size || cursor.step[k] == 0);
  const auto in_registers = [&]<int Count>(simd::indices<Count> /*count*/) SHAPECAST_LAMBDA_INLINE {
    using abi = simd::abi<single::lanes, single::lane_bytes, Count>;
    for (short_cursor<Program::slots> row{cursor, length - single::size};; out.data += out.row_step, row.next_row()) {
      row.store(out.at<T>(0), program.template get<abi, 0>(row));
      if (--rows == 0) return;
    }
  };
  if (takes_registers)
    return length <= 2 * single::size ? in_registers(simd::indices<2>{})
                                      : in_registers(simd::indices<pack_registers>{});
  for (;; out.data += out.row_step, cursor.next_row()) {
#pragma GCC unroll 1
    for (cursor.index = 0; cursor.index < length; ++cursor.index) {
      write_value(out.at<T>(0, cursor.index), program.template get<void, 0>(cursor));
      asm("");  // keeps the compiler from vectorising a loop this short
    }
    if (--rows == 0) return;
  }
}

template <bool Vector, class Program>
SHAPECAST_INLINE kernel map_kernel(const Program& program) {
  if constexpr (Vector) {
    return {map_packs<Program>, &program, wide_abi<Program>::lanes, Program::weight};
  } else {
    return {map_scalars<Program>, &program, 1, Program::weight};
  }
}

}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
