// Changes the element type of one register. g++ needs help here: left alone, it converts lane by lane.
#pragma once

#include "shapecast/simd/native.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {
namespace simd {

namespace native {

/// The compiler's own conversion of the first `Lanes` lanes.
template <class To, int Lanes, class R>
SHAPECAST_INLINE holding<To, Lanes> builtin_convert(R r) {
  using exact = vector<To, Lanes * sizeof(To)>;
  return repeat<Lanes, width<holding<To, Lanes>>>(__builtin_convertvector((repeat<Lanes, Lanes>(r)), exact));
}

#ifdef __SSE4_1__
#define SHAPECAST_EXTEND(prefix, from, to, ...)                                    \
  if constexpr (sizeof(From) * 8 == from && sizeof(To) * 8 == to)                  \
  return Out(std::is_signed_v<From> ? prefix##_cvtepi##from##_epi##to(__VA_ARGS__) \
                                    : prefix##_cvtepu##from##_epi##to(__VA_ARGS__))
#define SHAPECAST_EXTEND_ANY(prefix, ...)        \
  SHAPECAST_EXTEND(prefix, 8, 16, __VA_ARGS__);  \
  SHAPECAST_EXTEND(prefix, 8, 32, __VA_ARGS__);  \
  SHAPECAST_EXTEND(prefix, 8, 64, __VA_ARGS__);  \
  SHAPECAST_EXTEND(prefix, 16, 32, __VA_ARGS__); \
  SHAPECAST_EXTEND(prefix, 16, 64, __VA_ARGS__); \
  SHAPECAST_EXTEND(prefix, 32, 64, __VA_ARGS__)

/// One pmovsx or pmovzx.
template <class Out, class From, class To, class R>
SHAPECAST_INLINE Out extend(R r) {
  const auto x = vector<long long, sizeof(R)>(r);
  if constexpr (sizeof(Out) == 16) {
    SHAPECAST_EXTEND_ANY(_mm, x);
  } else if constexpr (sizeof(Out) == 32) {
#ifdef __AVX2__
    SHAPECAST_EXTEND_ANY(_mm256, x);
#endif
  } else {
#if SHAPECAST_REGISTER_BYTES == 64
    constexpr auto every_lane = static_cast<unsigned_t<8 / sizeof(To)>>(-1);  // g++ 12 warns inside the plain forms
    SHAPECAST_EXTEND_ANY(_mm512_maskz, every_lane, x);
#endif
  }
}
#undef SHAPECAST_EXTEND_ANY
#undef SHAPECAST_EXTEND
#endif

/// Integers to integers: extends by the sign of the source, or keeps the low bits.
template <class To, int Lanes, class R>
SHAPECAST_INLINE holding<To, Lanes> resize(R r) {
  using From = element<R>;
  using Out = holding<To, Lanes>;
  constexpr int from = sizeof(From), to = sizeof(To);
  if constexpr (to == from) {
    return Out(r);
#ifdef __SSE4_1__
  } else if constexpr (to > from && sizeof(Out) <= register_bytes) {
    return extend<Out, From, To>(r);
#endif
  } else if constexpr (to > 2 * from) {
    using Half = std::conditional_t<std::is_signed_v<From>, signed_t<to / 2>, unsigned_t<to / 2>>;
    return resize<To, Lanes>(resize<Half, Lanes>(r));
  } else if constexpr (from > 2 * to) {
    return resize<To, Lanes>(resize<unsigned_t<from / 2>, Lanes>(r));
  } else if constexpr (sizeof(Out) > 16 || sizeof(R) > 16) {
    return __builtin_convertvector(r, Out);
  } else if constexpr (to < from) {
    return permute<progression<0, 2, width<Out>>>(Out(r), Out(r));
  } else if constexpr (std::is_signed_v<From>) {
    return Out(permute<zip<0, width<R>>>(r, R(r < 0)));
  } else {
    return Out(permute<zip<0, width<R>>>(r, R{}));
  }
}

/// `resize` for masks, which x86's saturating packs narrow in one instruction.
template <int Bytes, int Lanes, class M>
SHAPECAST_INLINE holding<signed_t<Bytes>, Lanes> resize_mask(M mask) {
#ifdef __SSE2__
  constexpr int from = sizeof(element<M>);
  if constexpr (Bytes < from && sizeof(M) <= 32) {
    using Half = vector<signed_t<from / 2>, 16>;
    constexpr int n = 16 / from;
    const auto low = __m128i(repeat<n, n>(mask));
    const auto high = __m128i(permute<progression<width<M> - n, 1, n>>(mask, mask, make_indices<n>{}));
    return resize_mask<Bytes, Lanes>(Half(_mm_packs_epi16(low, high)));
  } else
#endif
    return resize<signed_t<Bytes>, Lanes>(mask);
}

/// Conversions from or to floating point. The values must fit.
template <class To, int Lanes, class R>
SHAPECAST_INLINE holding<To, Lanes> convert(R r) {
  using Out = holding<To, Lanes>;
#ifdef __SSE2__
  using From = element<R>;
  constexpr bool widens = std::is_same_v<To, double>, narrows = std::is_same_v<From, double>;
  constexpr bool from_float = widens && std::is_same_v<From, float>, from_int = widens && std::is_same_v<From, int>;
  constexpr bool to_float = narrows && std::is_same_v<To, float>, to_int = narrows && std::is_same_v<To, int>;
  if constexpr (Lanes == 2 && from_float)
    return _mm_cvtps_pd(r);
  else if constexpr (Lanes == 2 && from_int)
    return _mm_cvtepi32_pd(__m128i(r));
  else if constexpr (Lanes == 2 && to_float)
    return _mm_cvtpd_ps(r);
  else if constexpr (Lanes == 2 && to_int)
    return Out(_mm_cvttpd_epi32(r));
#ifdef __AVX2__
  else if constexpr (Lanes == 4 && from_float)
    return _mm256_cvtps_pd(r);
  else if constexpr (Lanes == 4 && from_int)
    return _mm256_cvtepi32_pd(__m128i(r));
  else if constexpr (Lanes == 4 && to_float)
    return _mm256_cvtpd_ps(r);
  else if constexpr (Lanes == 4 && to_int)
    return Out(_mm256_cvttpd_epi32(r));
#endif
#if SHAPECAST_REGISTER_BYTES == 64
  else if constexpr (Lanes == 8 && from_float)
    return _mm512_maskz_cvtps_pd(0xff, r);
  else if constexpr (Lanes == 8 && from_int)
    return _mm512_maskz_cvtepi32_pd(0xff, __m256i(r));
#endif
  else
#endif
      if constexpr (width<Out> == width<R>)
    return __builtin_convertvector(r, Out);
  else
    return builtin_convert<To, Lanes>(r);
}

}  // namespace native

}  // namespace simd
}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
