// Stores that bypass the caches.
#pragma once

#include "shapecast/simd/load.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {
namespace simd {

/// They are used only on the kind of processor where they were measured to pay.
SHAPECAST_INLINE bool streaming_pays() {
#if defined(__x86_64__) && defined(__linux__)
  return __builtin_cpu_is("amd") != 0;
#else
  return false;
#endif
}

/// Copies one cache line. Both addresses are aligned to it.
SHAPECAST_INLINE void stream_line(void* to, const void* from) {
#if SHAPECAST_REGISTER_BYTES == 64
  if constexpr (cheap_register_bytes == 64)
    return _mm512_stream_si512(static_cast<__m512i*>(to), *static_cast<const __m512i*>(from));
#endif
#if defined(__AVX__)
  for (int i = 0; i < 2; ++i) _mm256_stream_si256(static_cast<__m256i*>(to) + i, static_cast<const __m256i*>(from)[i]);
#elif defined(__x86_64__)
  for (int i = 0; i < 4; ++i) _mm_stream_si128(static_cast<__m128i*>(to) + i, static_cast<const __m128i*>(from)[i]);
#else
  __builtin_memcpy(to, from, 64);
#endif
}

/// Orders the streamed lines before later stores.
SHAPECAST_INLINE void end_streaming() {
#ifdef __x86_64__
  _mm_sfence();
#endif
}

}  // namespace simd
}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
