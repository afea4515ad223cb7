// Copies between any two strided layouts: how operands are packed into runs, and results unpacked.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "shapecast/core/element.hpp"
#include "shapecast/memory/scratch.hpp"
#include "shapecast/memory/strides.hpp"
#include "shapecast/plan/blocks.hpp"
#include "shapecast/simd/simd.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {

/// Rows of elements in memory. Steps are in bytes. Calls take it by reference: copying one that was just filled in
/// waits for every earlier store, and those of a kernel may be waiting for memory.
struct row_block {
  std::byte* data;
  index_t step;
  index_t row_step;

  template <class T>
  SHAPECAST_INLINE T* at(index_t row, index_t i = 0) const {
    return reinterpret_cast<T*>(data + row * row_step + i * step);
  }
  SHAPECAST_INLINE row_block from_row(index_t row) const { return {at<std::byte>(row), step, row_step}; }
};

/// A number, or a `value_pair` of them.
template <class T>
concept plain_value = number<T> ||(number<typename T::part_type>&& std::is_trivially_copyable_v<T>);

/// Foreign memory may be misaligned, so plain values go through memcpy.
template <class T>
SHAPECAST_INLINE constexpr decltype(auto) read_value(const T* from) {
  if constexpr (plain_value<T>) {
    if (SHAPECAST_IS_CONSTANT) return T(*from);
    T value;
    __builtin_memcpy(static_cast<void*>(&value), static_cast<const void*>(from), sizeof(T));
    return T(value);
  } else {
    return *from;
  }
}

template <class T, class Value>
SHAPECAST_INLINE constexpr void write_value(T* to, Value&& value) {
  if constexpr (plain_value<T>) {
    const T plain = value;
    if (!SHAPECAST_IS_CONSTANT) return void(__builtin_memcpy(static_cast<void*>(to), &plain, sizeof(T)));
  }
  *to = static_cast<Value&&>(value);
}

template <class T>
SHAPECAST_NOINLINE void copy_each(const row_block& target, const row_block& origin, index_t rows, index_t length) {
  row_block to = target;
  row_block from = origin;
  if (length < 8 && rows > length) {
    std::swap(to.step, to.row_step);
    std::swap(from.step, from.row_step);
    std::swap(rows, length);
  }
  for (index_t row = 0; row < rows; ++row) {
#pragma GCC unroll 2
    for (index_t i = 0; i < length; ++i) write_value(to.at<T>(row, i), read_value(from.at<const T>(row, i)));
  }
}

/// Rows at least a pack long, from every Step-th element (0 repeats one). The last pack of a row overlaps.
template <class U, int Step>
SHAPECAST_NOINLINE void gather_rows(const row_block& to, const row_block& from, index_t rows, index_t length) {
  using abi = simd::widest_abi<U>;
  const index_t last = length - abi::size;
  for (index_t row = 0; row < rows; ++row) {
    U* out = to.at<U>(row);
    const U* in = from.at<const U>(row);
    const auto put = [=](index_t i) SHAPECAST_LAMBDA_INLINE {
      if constexpr (Step == 0) {
        simd::store_in_order(out + i, simd::splat<abi>(read_value(in)));
      } else if constexpr (Step == 1) {
        simd::store_in_order(out + i, simd::load<abi>(in + i));
      } else {
        simd::store_in_order(out + i, simd::load_every<Step, abi>(in + i * Step));
      }
    };
    for (index_t i = 0; i < last; i += abi::size) put(i);
    put(last);
  }
}

/// Runs of at least 32 bytes, to every second element. The last 32 of a row overlap.
template <class U>
SHAPECAST_NOINLINE void spread_rows(const row_block& to, const row_block& from, index_t rows, index_t length) {
  constexpr index_t lanes = 32 / sizeof(U);
  const index_t last = length - lanes;
  for (index_t row = 0; row < rows; ++row) {
    U* out = to.at<U>(row);
    const U* in = from.at<const U>(row);
    for (index_t i = 0; i < last; i += lanes) simd::spread(out + 2 * i, in + i);
    simd::spread(out + 2 * last, in + last);
  }
}

/// `from` is contiguous across rows. Tiles at the edges overlap.
template <class U>
SHAPECAST_NOINLINE void transpose_rows(const row_block& to, const row_block& from, index_t rows, index_t length) {
  constexpr index_t side = simd::tile_size<U>;
  const index_t in_step = from.step / index_t{sizeof(U)};
  const index_t out_step = to.row_step / index_t{sizeof(U)};
  const U* in = from.at<const U>(0);
  U* out = to.at<U>(0);
  for (index_t panel = 0; panel < rows; panel += panel_rows) {
    for (index_t next = 0; next < length; next += side) {
      const index_t i = smaller(next, length - side);
      const U* ahead = in + smaller(i + 2 * side, length - side) * in_step;
      for (index_t next_row = panel; next_row < smaller(rows, panel + panel_rows); next_row += side) {
        const index_t row = smaller(next_row, rows - side);
        if (row * index_t{sizeof(U)} % index_t{cache_line} == 0) {
          for (index_t k = 0; k < side; ++k) __builtin_prefetch(ahead + k * in_step + row, 0, 2);
        }
        simd::transpose_tile(in + i * in_step + row, in_step, out + row * out_step + i, out_step);
      }
    }
  }
}

/// Copies elements of U's size, whatever their type.
template <class U>
void copy_bits(const row_block& to, const row_block& from, index_t rows, index_t length) {
  using abi = simd::widest_abi<U>;
  constexpr index_t size = sizeof(U);
  if (to.step == size && from.row_step == size && from.step != 0 && from.step != size &&
      smaller(rows, length) >= simd::tile_size<U>) {
    return transpose_rows<U>(to, from, rows, length);
  }
  if constexpr (simd::spreadable<U>) {
    if (to.step == 2 * size && from.step == size && length * size >= 32) return spread_rows<U>(to, from, rows, length);
  }
  if (to.step == size && length >= abi::size) {
    switch (from.step) {
      case -size:
        return gather_rows<U, -1>(to, from, rows, length);
      case 0:
        return gather_rows<U, 0>(to, from, rows, length);
      case size:
        return gather_rows<U, 1>(to, from, rows, length);
      case 2 * size:
        return gather_rows<U, 2>(to, from, rows, length);
      case 3 * size:
        return gather_rows<U, 3>(to, from, rows, length);
      case 4 * size:
        return gather_rows<U, 4>(to, from, rows, length);
      default:
        break;
    }
  } else if (to.step == size && from.step == 0 && to.row_step == length * size && rows > abi::size) {
    // Short rows of one value: a whole pack each, whose excess the next row overwrites.
    gather_rows<U, 0>(to, from, rows - abi::size, abi::size);
    return copy_each<U>(to.from_row(rows - abi::size), from.from_row(rows - abi::size), abi::size, length);
  }
  copy_each<U>(to, from, rows, length);
}

SHAPECAST_COMPILED(void copy_bits<std::uint8_t>(const row_block&, const row_block&, index_t, index_t));
SHAPECAST_COMPILED(void copy_bits<std::uint16_t>(const row_block&, const row_block&, index_t, index_t));
SHAPECAST_COMPILED(void copy_bits<std::uint32_t>(const row_block&, const row_block&, index_t, index_t));
SHAPECAST_COMPILED(void copy_bits<std::uint64_t>(const row_block&, const row_block&, index_t, index_t));

/// What type-erased code needs to know of an element type.
struct element_type {
  index_t size;
  void (*copy)(const row_block& to, const row_block& from, index_t rows, index_t length);
  void (*construct)(void* objects, index_t count);  // null, like the next, if raw memory will do
  void (*destroy)(void* objects, index_t count);

  std::byte* scratch(index_t count) const {
    return scratch_stack::of_this_thread().take(count, size, construct, destroy);
  }
};

template <class T>
constexpr element_type describe_element() {
  static_assert(alignof(T) <= cache_line);
  if constexpr (!std::is_trivially_copyable_v<T>) {
    return {sizeof(T), copy_each<T>,
            [](void* objects, index_t count) { std::uninitialized_value_construct_n(static_cast<T*>(objects), count); },
            [](void* objects, index_t count) { std::destroy_n(static_cast<T*>(objects), count); }};
  } else if constexpr (sizeof(T) == sizeof(unsigned_of_size<sizeof(T)>)) {
    return {sizeof(T), copy_bits<unsigned_of_size<sizeof(T)>>, nullptr, nullptr};
  } else {
    return {sizeof(T), copy_each<T>, nullptr, nullptr};
  }
}
template <class T>
inline constexpr element_type element_type_of = describe_element<T>();

/// An array in memory, whose extents are known from elsewhere. Strides are in bytes.
struct strided {
  std::byte* data;
  index_t stride[max_rank + 1];
};

/// Plans loops that follow the first array in memory order.
SHAPECAST_PLANNING inline void plan_strided(const index_t* extents, int rank, strided* sides, int count,
                                            loop_nest& nest) {
  for (int k = 0; k < count; ++k) sides[k].stride[unit_axis] = 0;
  plan_loops(extents, rank, sides, count, 0, nest);
}

template <int Count>
void plan_strided(const index_t* extents, int rank, strided (&sides)[Count], loop_nest& nest) {
  plan_strided(extents, rank, sides, Count, nest);
}

/// Calls `visit` with a row_block for each array, once for every plane of the two inner loops.
template <int Count, class Visit>
void for_each_plane(const loop_nest& nest, const strided (&sides)[Count], Visit visit) {
  row_block now[Count];
  for (int k = 0; k < Count; ++k)
    now[k] = {sides[k].data, sides[k].stride[nest.axis[0]], sides[k].stride[nest.axis[1]]};
  index_t at[max_rank + 1];
  for (int loop = 2; loop < nest.depth; ++loop) at[loop] = 0;
  for (int loop = 0; loop < nest.depth;) {
    visit(+now);
    for (loop = 2; loop < nest.depth; ++loop) {
      const index_t move = ++at[loop] < nest.extent[loop] ? 1 : 1 - nest.extent[loop];
      for (int k = 0; k < Count; ++k) now[k].data += move * sides[k].stride[nest.axis[loop]];
      if (move == 1) break;
      at[loop] = 0;
    }
  }
}

/// Copies an array that is not empty. Either side may have any layout, but they must not overlap.
template <class = void>
SHAPECAST_PLANNING void copy_array(const element_type& type, const index_t* extents, int rank, std::byte* to,
                                   const index_t* to_strides, const std::byte* from, const index_t* from_strides) {
  strided sides[2];
  sides[0].data = to;
  sides[1].data = const_cast<std::byte*>(from);
  for (int axis = 0; axis < rank; ++axis) {
    sides[0].stride[axis] = to_strides[axis];
    sides[1].stride[axis] = from_strides[axis];
  }
  loop_nest nest;
  plan_strided(extents, rank, sides, nest);
  // A loop that repeats a short run is filled by doubling what is there. Below the outermost, it must be long to pay.
  const auto repeats = [&](int loop) {
    return sides[1].stride[nest.axis[loop]] == 0 && nest.extent[loop] >= (loop + 1 == nest.depth ? 8 : 64);
  };
  int outer = nest.depth - 1;
  while (outer > 0 && !repeats(outer)) --outer;
  const index_t run = product(nest.extent, outer) * type.size;
  const bool doubles = type.construct == nullptr && run > type.size && run <= 1024 &&
                       movement_of(sides[0].stride, type.size, nest, nest.depth) == movement::run;
  const index_t all_bytes = doubles ? product(nest.extent, nest.depth) * type.size : 0;
  const index_t bytes = doubles ? run * std::exchange(nest.extent[outer], 1) : 0;
  // Transposed rows go with the loop that is contiguous, and short ones with the longest.
  const auto merit = [&](int loop) {
    const bool transposes =
        sides[1].stride[nest.axis[loop]] == type.size && smaller(nest.extent[0], nest.extent[loop]) >= 4;
    return transposes ? PTRDIFF_MAX : nest.extent[0] < short_row ? nest.extent[loop] : 0;
  };
  int rows = 1;
  for (int loop = 2; loop < nest.depth; ++loop) rows = merit(loop) > merit(rows) ? loop : rows;
  nest.sink(rows, 1);
  for_each_plane(nest, sides, [&](const row_block* now) { type.copy(now[0], now[1], nest.extent[1], nest.extent[0]); });
  for (std::byte* part = to; part != to + all_bytes; part += bytes) {
    for (index_t done = run; done < bytes; done *= 2)
      __builtin_memcpy(part + done, part, static_cast<std::size_t>(smaller(done, bytes - done)));
  }
}
SHAPECAST_COMPILED(void copy_array(const element_type&, const index_t*, int, std::byte*, const index_t*,
                                   const std::byte*, const index_t*));

}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
