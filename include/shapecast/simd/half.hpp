// Converts one register between floats and the bits of 16-bit floats. Each way gives the same bits as the scalar types.
#pragma once

#include "shapecast/core/float16.hpp"
#include "shapecast/simd/resize.hpp"

// Every CPU with AVX2 has F16C, so files that share SHAPECAST_ISA may differ in this.
#if defined(__F16C__) && defined(__AVX2__)
#define SHAPECAST_F16C
#endif

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {
namespace simd::native {

template <class Half, int Lanes>
SHAPECAST_INLINE holding<float, Lanes> widen_half(holding<std::uint16_t, Lanes> r) {
  using F = holding<float, Lanes>;
  if constexpr (std::is_same_v<Half, bfloat16>) {
    // One shuffle puts zeros below each element, where extending and shifting would take two steps.
#ifdef __AVX2__
    if constexpr (Lanes == 8) {
      const __m256i places =
          _mm256_setr_epi16(-1, 0x100, -1, 0x302, -1, 0x504, -1, 0x706, -1, 0x908, -1, 0xb0a, -1, 0xd0c, -1, 0xf0e);
      return F(_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(__m128i(r)), places));
    }
#endif
    if constexpr (Lanes <= 4) return F(permute<zip<0, 8>>(decltype(r){}, r));
    return F(resize<std::uint32_t, Lanes>(r) << 16);
  } else {
#if defined(__aarch64__)
    return vcvt_f32_f16(vreinterpret_f16_u16(vget_low_u16(r)));
#elif defined(SHAPECAST_F16C)
    if constexpr (Lanes <= 4) return _mm_cvtph_ps(__m128i(r));
    if constexpr (Lanes == 8) return _mm256_cvtph_ps(__m128i(r));
#if SHAPECAST_REGISTER_BYTES == 64
    if constexpr (Lanes == 16) return _mm512_maskz_cvtph_ps(0xffff, __m256i(r));
#endif
#else
    using U = holding<std::uint32_t, Lanes>;
    using I = holding<std::int32_t, Lanes>;
    const I bits = resize<std::int32_t, Lanes>(r);
    const I size = bits & 0x7fff;
    const I is_subnormal = size < 0x400;
    const I moved = ((size << 13) + 0x38000000 + (is_subnormal & 0x800000)) | ((size >= 0x7c00) & 0x7f800000);
    // A subnormal was given a leading one, which this takes away. It also makes a NaN quiet.
    return F(U(F(moved) - F(is_subnormal & 0x38800000)) | U(bits ^ size) << 16);
#endif
  }
}

/// The upper 16 bits of each lane.
template <int Lanes, class I>
SHAPECAST_INLINE holding<std::uint16_t, Lanes> upper_halves(I r) {
  const I shifted = r >> 16;  // with its sign, so that x86's packing never saturates
  using Out [[maybe_unused]] = holding<std::uint16_t, Lanes>;
#ifdef __SSE2__
  if constexpr (sizeof(I) == 16) return Out(_mm_packs_epi32(__m128i(shifted), __m128i(shifted)));
#ifdef __AVX2__
  else if constexpr (sizeof(I) == 32)
    return Out(
        _mm_packs_epi32(_mm256_castsi256_si128(__m256i(shifted)), _mm256_extracti128_si256(__m256i(shifted), 1)));
#endif
  else
#endif
    return resize<std::uint16_t, Lanes>(shifted);
}

/// Rounds to the nearest even bfloat16, in the upper half of each lane. No lane is NaN.
template <class F>
SHAPECAST_INLINE auto round_upper(F r) {
  using U = vector<std::uint32_t, sizeof(F)>;
  return vector<std::int32_t, sizeof(F)>(U(r) + 0x7fff + (U(r) >> 16 & 1));
}

#ifdef __AVX2__
/// Rounds two registers to bfloat16 with half the shuffles, unless they hold a NaN.
template <class Half>
SHAPECAST_INLINE bool narrow_pair(f32x8 a, f32x8 b, Half& low, Half& high) {
  if (__builtin_expect(_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_UNORD_Q)) != 0, false)) return false;
  const __m256i both =
      _mm256_permute4x64_epi64(_mm256_packs_epi32(__m256i(round_upper(a) >> 16), __m256i(round_upper(b) >> 16)), 0xd8);
  low = Half(_mm256_castsi256_si128(both));
  high = Half(_mm256_extracti128_si256(both, 1));
  return true;
}
#endif

// At -O0 the intrinsics are macros in g++, which convert their own mask to a signed type.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wsign-conversion"
/// Rounds to nearest even.
template <class Half, int Lanes>
SHAPECAST_INLINE holding<std::uint16_t, Lanes> narrow_half(holding<float, Lanes> r) {
  using U [[maybe_unused]] = holding<std::uint32_t, Lanes>;
  using I [[maybe_unused]] = holding<std::int32_t, Lanes>;
  using Out [[maybe_unused]] = holding<std::uint16_t, Lanes>;
  if constexpr (std::is_same_v<Half, bfloat16>) {
    // Not AVX-512's own instruction, which flushes subnormals to zero.
    const U bits = U(r);
    const I is_nan = r != r;  // NOLINT(misc-redundant-expression)
    return upper_halves<Lanes>(I(blend(is_nan, bits | 0x400000, U(round_upper(r)))));
  } else {
#if defined(__aarch64__)
    return vcombine_u16(vreinterpret_u16_f16(vcvt_f16_f32(r)), vdup_n_u16(0));
#elif defined(SHAPECAST_F16C)
    if constexpr (Lanes <= 4) return Out(_mm_cvtps_ph(r, _MM_FROUND_TO_NEAREST_INT));
    if constexpr (Lanes == 8) return Out(_mm256_cvtps_ph(r, _MM_FROUND_TO_NEAREST_INT));
#if SHAPECAST_REGISTER_BYTES == 64
    if constexpr (Lanes == 16) return Out(_mm512_maskz_cvtps_ph(0xffff, r, _MM_FROUND_TO_NEAREST_INT));
#endif
#else
    const I size = I(r) & 0x7fffffff;
    using F = decltype(r);
    const F held = min_or_second(F(size), F{} + 0x1p16f);
    const I power = I(max_or_second(F(I(held) & 0x7f800000), F{} + 0x1p-14f));
    // Floats near `lift` are as far apart as the results, so adding it rounds.
    const I lift = power + (13 << 23);
    const I payload = (size > 0x7f800000) & ((size >> 13 & 0x3ff) | 0x200);
    const I rounded = (I(held + F(lift)) - lift + ((power - 0x38800000) >> 13)) | payload;
    return upper_halves<Lanes>(I(U(rounded) << 16) | (I(r) ^ size));
#endif
  }
}
#pragma GCC diagnostic pop

}  // namespace simd::native
}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail

#undef SHAPECAST_F16C
