// Gathers bytes from 16-byte windows, by an order that is known only at run time.
#pragma once

#include "shapecast/simd/transpose.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {
namespace simd {

/// In an order, this gives a zero byte.
inline constexpr std::uint8_t no_byte = 0x80;

/// 32 bytes.
using picked = pack<std::uint8_t, abi<(register_bytes >= 32 ? 32 : 16), 1, (register_bytes >= 32 ? 1 : 2)>>;

#if defined(__SSSE3__) || defined(__aarch64__)
inline constexpr bool can_pick = true;
#else
inline constexpr bool can_pick = false;  // not in one instruction
#endif

SHAPECAST_INLINE auto pick_half(const void* window, native::vector<std::uint8_t, 16> order) {
  using R = decltype(order);
#ifdef __aarch64__
  return R(vqtbl1q_u8(uint8x16_t(native::load<R>(window)), uint8x16_t(order)));
#elif defined(__SSSE3__)
  return R(_mm_shuffle_epi8(__m128i(native::load<R>(window)), __m128i(order)));
#else
  R bytes{};
  for (int i = 0; i < 16; ++i) bytes[i] = order[i] == no_byte ? 0 : static_cast<const std::uint8_t*>(window)[order[i]];
  return bytes;
#endif
}

/// Byte i is byte `order[i]` of the window `low`, or from 16 on, of the window `high`.
SHAPECAST_INLINE picked pick(const void* low, const void* high, const picked& order) {
#ifdef __AVX2__
  using R = picked::vector_type;
  return {{R(_mm256_shuffle_epi8(__m256i(load_halves<R>(low, high)), __m256i(order.reg[0])))}};
#else
  return {{pick_half(low, order.reg[0]), pick_half(high, order.reg[1])}};
#endif
}

}  // namespace simd
}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
