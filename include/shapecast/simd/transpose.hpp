// Transposes a square tile in registers.
#pragma once

#include "shapecast/simd/pack.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {
namespace simd {

/// The side of a tile. Narrow types stay at 16 bytes a row, so that a tile fits the registers.
template <class T>
inline constexpr int tile_size = (sizeof(T) >= 4 && register_bytes >= 32 ? 32 : 16) / int{sizeof(T)};

/// 16 bytes from `low`, and if R has room, 16 from `high`. Loading the halves apart leaves no shuffle to cross them.
template <class R>
SHAPECAST_INLINE R load_halves(const void* low, [[maybe_unused]] const void* high) {
#ifdef __AVX2__
  if constexpr (sizeof(R) == 32) {
    using Half = native::vector<long long, 16>;
    return R(_mm256_inserti128_si256(_mm256_castsi128_si256(native::load<Half>(low)), native::load<Half>(high), 1));
  } else
#endif
    return native::load<R>(low);
}

/// Zips row I with row I + n / 2 until each 16-byte column of the n rows is transposed, then stores them.
template <int Rounds, class T, class R, int... I>
SHAPECAST_INLINE void zip_rows(const R (&rows)[sizeof...(I)], T* dst, index_t dst_stride, indices<I...> each) {
  constexpr int n = sizeof...(I), width = native::width<R>;
  if constexpr (Rounds == 0) {
    (native::store<sizeof(R)>(dst + I * dst_stride, rows[I]), ...);
  } else {
    const R zipped[] = {native::permute<native::zip<I % 2 * n / 2, width, n>>(rows[I / 2], rows[I / 2 + n / 2])...};
    zip_rows<Rounds - 1>(zipped, dst, dst_stride, each);
  }
}

template <class T, int... I>
SHAPECAST_INLINE void transpose_columns(const T* src, index_t src_stride, T* dst, index_t dst_stride,
                                        indices<I...> each) {
  using R = native::holding<unsigned_t<sizeof(T)>, tile_size<T>>;
  constexpr int n = sizeof...(I), below = tile_size<T> - n;
  const R rows[] = {load_halves<R>(src + I * src_stride, src + (I + below) * src_stride)...};
  zip_rows<__builtin_ctz(n)>(rows, dst, dst_stride, each);
}

/// Strides are in elements. Only the size of T matters: the memory may hold any type. The tiles must not overlap.
template <class T>
SHAPECAST_INLINE void transpose_tile(const T* src, index_t src_stride, T* dst, index_t dst_stride) {
  constexpr int n = 16 / sizeof(T);
  transpose_columns(src, src_stride, dst, dst_stride, make_indices<n>{});
  if constexpr (tile_size < T >> n)
    transpose_columns(src + n, src_stride, dst + n * dst_stride, dst_stride, make_indices<n>{});
}

}  // namespace simd
}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
