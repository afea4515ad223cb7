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
    const I moved = ((size << 13) + 0x38000000) | ((size >= 0x7c00) & 0x7f800000) | ((size > 0x7c00) & 0x400000);
    const I subnormal = I(__builtin_convertvector(size, F) * 0x1p-24f);
    return F(U(blend(I(size < 0x400), subnormal, moved)) | U(bits ^ size) << 16);
#endif
  }
}

/// The upper 16 bits of each lane.
template <int Lanes, class I>
SHAPECAST_INLINE holding<std::uint16_t, Lanes> upper_halves(I r) {
#ifdef __SSE2__
  if constexpr (sizeof(I) <= 32) {
    const I shifted = r >> 16;  // with its sign, so that nothing saturates
    const auto high = permute<progression<width<I> - 4, 1, 4>>(shifted, shifted, make_indices<4>{});
    return holding<std::uint16_t, Lanes>(_mm_packs_epi32(__m128i(repeat<4, 4>(shifted)), __m128i(high)));
  } else
#endif
    return resize<std::uint16_t, Lanes>(r >> 16);
}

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
    return upper_halves<Lanes>(I(blend(is_nan, bits | 0x400000, bits + 0x7fff + (bits >> 16 & 1))));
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
    const I normal = (size - 0x37fff001 + (size >> 13 & 1)) >> 13;
    const I subnormal = I(decltype(r)(size) + 0.5f) - 0x3f000000;
    const I beyond = ((size > 0x7f800000) & ((size >> 13 & 0x3ff) | 0x200)) | 0x7c00;
    const I rounded = blend(I(size < 0x38800000), subnormal, blend(I(size < 0x47800000), normal, beyond));
    return upper_halves<Lanes>(I(U(rounded) << 16) | (I(r) ^ size));
#endif
  }
}
#pragma GCC diagnostic pop

}  // namespace simd::native
}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail

#undef SHAPECAST_F16C
