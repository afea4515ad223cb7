// What the target offers: its registers, and the few instructions that vector extensions cannot spell.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "shapecast/core/element.hpp"

#if defined(__aarch64__)
#include <arm_neon.h>
#elif defined(__AVX__)
#include <immintrin.h>
#elif defined(__SSE4_1__)
#include <smmintrin.h>
#elif defined(__SSSE3__)
#include <tmmintrin.h>
#else
#include <emmintrin.h>
#endif

#if defined(__AVX512F__) && defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__)
#define SHAPECAST_REGISTER_BYTES 64
#elif defined(__AVX2__)
#define SHAPECAST_REGISTER_BYTES 32
#else
#define SHAPECAST_REGISTER_BYTES 16
#endif

// -ffast-math would cancel the sums that round and reduce arguments, so there a barrier keeps each as it is written.
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__)
#define SHAPECAST_AS_WRITTEN(r) ::shapecast::detail::simd::native::opaque(r)
#else
#define SHAPECAST_AS_WRITTEN(r) (r)
#endif

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {
namespace simd {

/// The widest register that holds every element type.
inline constexpr int register_bytes = SHAPECAST_REGISTER_BYTES;

/// The register for work that memory sets the pace of. 64 bytes pay on Zen 5, whose data paths are that wide. Compilers
/// that predate it still report this extension, which it shares with Tiger Lake and not with Zen 4 or Skylake.
#if SHAPECAST_REGISTER_BYTES == 64 && !defined(__AVX512VP2INTERSECT__)
inline constexpr int cheap_register_bytes = 32;
#else
inline constexpr int cheap_register_bytes = register_bytes;
#endif

#if defined(__aarch64__) || SHAPECAST_REGISTER_BYTES == 64
inline constexpr int register_count = 32;
#else
inline constexpr int register_count = 16;
#endif

#if defined(__aarch64__) || defined(__FMA__)
inline constexpr bool has_fma = true;
#else
inline constexpr bool has_fma = false;
#endif

/// Not std::integer_sequence, which would bring namespace std into argument-dependent lookup on packs.
template <int... I>
struct indices {};

template <int... I>
indices<I...> to_indices(std::integer_sequence<int, I...>);

template <int N>
using make_indices = decltype(to_indices(std::make_integer_sequence<int, N>{}));

template <int Bytes>
using unsigned_t = unsigned_of_size<Bytes>;
template <int Bytes>
using signed_t = std::make_signed_t<unsigned_t<Bytes>>;

/// Operations on one register.
namespace native {

template <class T, int Bytes>
struct vector_of {
  typedef T type __attribute__((vector_size(Bytes)));  // NOLINT(modernize-use-using): an alias drops the attribute
};

template <class T, int Bytes>
using vector = typename vector_of<T, Bytes>::type;

/// At least `Lanes` lanes. Never below 16 bytes, because g++ turns much of the work on shorter vectors into scalar
/// code.
template <class T, int Lanes>
using holding = vector<T, (Lanes * sizeof(T) < 16 ? 16 : Lanes * int{sizeof(T)})>;

template <class R>
using element = std::remove_cvref_t<decltype(std::declval<R>()[0])>;

template <class R>
inline constexpr int width = sizeof(R) / sizeof(element<R>);

template <class R>
struct [[gnu::packed, gnu::may_alias]] unaligned {
  R value;
};

/// Fills the low `Bytes` of a register, and zeroes the rest.
template <class R, int Bytes = sizeof(R)>
SHAPECAST_INLINE R load(const void* p) {
  if constexpr (Bytes >= 16) {
    return static_cast<const unaligned<R>*>(p)->value;
  } else {
    using word = unsigned_t<(Bytes < 4 ? 4 : Bytes)>;
    return R(vector<word, 16>{static_cast<const unaligned<unsigned_t<Bytes>>*>(p)->value, 0});  // nvcc needs the 0
  }
}

template <int Bytes, class R>
SHAPECAST_INLINE void store(void* p, R r) {
  if constexpr (Bytes >= 16) {
    static_cast<unaligned<R>*>(p)->value = r;
  } else {
    static_cast<unaligned<unsigned_t<Bytes>>*>(p)->value = vector<unsigned_t<Bytes>, 16>(r)[0];
  }
}

/// The compiler keeps these in the order written. Left to itself, it goes back and forth between cache lines, which
/// slows Ice Lake by a fifth. AArch64 is left free to pair its stores.
template <int Bytes, class R>
SHAPECAST_INLINE void store_in_order(void* p, R r) {
#ifndef __aarch64__
  if constexpr (Bytes >= 16) {
    static_cast<volatile unaligned<R>*>(p)->value = r;
    return;
  }
#endif
  store<Bytes>(p, r);
}

/// Lane I of the result is lane `Pattern::at(I)` of `a` followed by `b`.
template <class Pattern, class R, int... I>
SHAPECAST_INLINE auto permute(R a, R b, indices<I...>) {
  using result = vector<element<R>, sizeof...(I) * sizeof(element<R>)>;
#ifdef __NVCC__  // it drops the dots from the built-in's arguments
  const auto lane = [&](int from) { return from < width<R> ? a[from < 0 ? 0 : from] : b[from - width<R>]; };
  return result{lane(Pattern::at(I))...};
#else
  return result(__builtin_shufflevector(a, b, Pattern::at(I)...));
#endif
}

template <class Pattern, class R>
SHAPECAST_INLINE R permute(R a, R b) {
  return permute<Pattern>(a, b, make_indices<width<R>>{});
}

/// First, First + Step, ..., starting again after Period lanes.
template <int First, int Step, int Period>
struct progression {
  static constexpr int at(int i) { return First + i % Period * Step; }
};

template <int Bits>
struct swap_lanes {
  static constexpr int at(int i) { return i ^ Bits; }
};

/// The first Count lanes of one register of Width lanes, and the others of a second.
template <int Count, int Width>
struct leading_lanes {
  static constexpr int at(int i) { return i < Count ? i : Width + i; }
};

/// Alternates between two registers of Width lanes, from lane First of each Block of lanes.
template <int First, int Width, int Block = Width>
struct zip {
  static constexpr int at(int i) { return i / Block * Block + First + i % Block / 2 + i % 2 * Width; }
};

/// The first `Lanes` lanes, repeated to fill `Width`.
template <int Lanes, int Width, class R>
SHAPECAST_INLINE auto repeat(R r) {
  if constexpr (Lanes == Width && Width == width<R>) {
    return r;
  } else {
    return permute<progression<0, 1, Lanes>>(r, r, make_indices<Width>{});
  }
}

/// Hides from the optimiser how `r` was made, and costs nothing.
template <class R>
SHAPECAST_INLINE R opaque(R r) {
#ifdef __aarch64__
  __asm__("" : "+w"(r));
#else
  __asm__("" : "+v"(r));
#endif
  return r;
}

/// `mask` has lanes of the same size as `a` and `b`.
template <class M, class R>
SHAPECAST_INLINE R blend(M mask, R a, R b) {
#if defined(__AVX512BW__) && !defined(__clang__)
  // g++ 12 would mask the operation that made either one, and for short lanes that can crash it.
  if constexpr (sizeof(element<R>) <= 2) return mask < 0 ? opaque(a) : opaque(b);
#endif
#ifdef __SSE4_1__
  return mask < 0 ? a : b;  // blendv reads the sign bit
#else
  return R((mask & M(a)) | (~mask & M(b)));
#endif
}

#if defined(__FAST_MATH__) || defined(__RECIPROCAL_MATH__)
/// The compiler would multiply by a reciprocal, and 6 / 3 could fall short of 2.
template <class R>
SHAPECAST_INLINE R divide(R a, R b) {
  constexpr bool single = sizeof(element<R>) == 4;
#if defined(__aarch64__)
  if constexpr (single) __asm__("fdiv %0.4s, %0.4s, %1.4s" : "+w"(a) : "w"(b));
  if constexpr (!single) __asm__("fdiv %0.2d, %0.2d, %1.2d" : "+w"(a) : "w"(b));
#elif defined(__AVX__)
  if constexpr (single) __asm__("vdivps {%1, %0, %0|%0, %0, %1}" : "+v"(a) : "v"(b));
  if constexpr (!single) __asm__("vdivpd {%1, %0, %0|%0, %0, %1}" : "+v"(a) : "v"(b));
#else
  if constexpr (single) __asm__("divps {%1, %0|%0, %1}" : "+x"(a) : "x"(b));
  if constexpr (!single) __asm__("divpd {%1, %0|%0, %1}" : "+x"(a) : "x"(b));
#endif
  return a;
}
#endif

// The general forms. Overloads below replace them where one instruction does the job.
template <class R>
SHAPECAST_INLINE R max_or_second(R a, R b) {
  return a > b ? a : b;
}

template <class R>
SHAPECAST_INLINE R min_or_second(R a, R b) {
  return a < b ? a : b;
}

template <class R>
SHAPECAST_INLINE R fma(R a, R b, R c) {
  return a * b + c;
}

/// The values are those of x86's rounding control.
enum class rounding { nearest = 8, down = 9, up = 10, toward_zero = 11 };

using f32x4 = vector<float, 16>;
using f64x2 = vector<double, 16>;
using f32x8 = vector<float, 32>;
using f64x4 = vector<double, 32>;

#ifdef __aarch64__

SHAPECAST_INLINE f32x4 sqrt(f32x4 a) { return vsqrtq_f32(a); }
SHAPECAST_INLINE f64x2 sqrt(f64x2 a) { return vsqrtq_f64(a); }
SHAPECAST_INLINE f32x4 fma(f32x4 a, f32x4 b, f32x4 c) { return vfmaq_f32(c, a, b); }
SHAPECAST_INLINE f64x2 fma(f64x2 a, f64x2 b, f64x2 c) { return vfmaq_f64(c, a, b); }

template <rounding Mode>
SHAPECAST_INLINE f32x4 round(f32x4 a) {
  if constexpr (Mode == rounding::nearest) return vrndnq_f32(a);
  if constexpr (Mode == rounding::down) return vrndmq_f32(a);
  return Mode == rounding::up ? vrndpq_f32(a) : vrndq_f32(a);
}

template <rounding Mode>
SHAPECAST_INLINE f64x2 round(f64x2 a) {
  if constexpr (Mode == rounding::nearest) return vrndnq_f64(a);
  if constexpr (Mode == rounding::down) return vrndmq_f64(a);
  return Mode == rounding::up ? vrndpq_f64(a) : vrndq_f64(a);
}

inline constexpr int mask_bits_per_byte = 4;

/// A mask as an integer, lowest lane first.
template <class M>
SHAPECAST_INLINE std::uint64_t mask_bits(M mask) {
  return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(uint16x8_t(mask), 4)), 0);
}

#else

SHAPECAST_INLINE f32x4 sqrt(f32x4 a) { return _mm_sqrt_ps(a); }
SHAPECAST_INLINE f64x2 sqrt(f64x2 a) { return _mm_sqrt_pd(a); }
SHAPECAST_INLINE f32x4 max_or_second(f32x4 a, f32x4 b) { return _mm_max_ps(a, b); }
SHAPECAST_INLINE f64x2 max_or_second(f64x2 a, f64x2 b) { return _mm_max_pd(a, b); }
SHAPECAST_INLINE f32x4 min_or_second(f32x4 a, f32x4 b) { return _mm_min_ps(a, b); }
SHAPECAST_INLINE f64x2 min_or_second(f64x2 a, f64x2 b) { return _mm_min_pd(a, b); }

#ifdef __FMA__
SHAPECAST_INLINE f32x4 fma(f32x4 a, f32x4 b, f32x4 c) { return _mm_fmadd_ps(a, b, c); }
SHAPECAST_INLINE f64x2 fma(f64x2 a, f64x2 b, f64x2 c) { return _mm_fmadd_pd(a, b, c); }
SHAPECAST_INLINE f32x8 fma(f32x8 a, f32x8 b, f32x8 c) { return _mm256_fmadd_ps(a, b, c); }
SHAPECAST_INLINE f64x4 fma(f64x4 a, f64x4 b, f64x4 c) { return _mm256_fmadd_pd(a, b, c); }
#endif

#ifdef __SSE4_1__
template <rounding Mode>
SHAPECAST_INLINE f32x4 round(f32x4 a) {
  return _mm_round_ps(a, static_cast<int>(Mode));
}
template <rounding Mode>
SHAPECAST_INLINE f64x2 round(f64x2 a) {
  return _mm_round_pd(a, static_cast<int>(Mode));
}
#else
template <rounding Mode, class R>
SHAPECAST_INLINE R round(R a) {
  using T = element<R>;
  using M = vector<signed_t<sizeof(T)>, 16>;
  const R whole = static_cast<T>(sizeof(T) == 4 ? 0x1p23 : 0x1p52) - R{}, one = T{1} - R{};
  const M sign = M(a) & M(-R{});
  const R size = R(M(a) ^ sign);
  R r = blend(M(size < whole), SHAPECAST_AS_WRITTEN(size + whole) - whole, size);  // the sum has no room for a fraction
  if constexpr (Mode == rounding::toward_zero) r -= R(M(r > size) & M(one));
  r = R(M(r) | sign);
  if constexpr (Mode == rounding::down) r -= R(M(r > a) & M(one));
  if constexpr (Mode == rounding::up) r = R(M(r + R(M(r < a) & M(one))) | sign);
  return r;
}
#endif

#ifdef __AVX2__
SHAPECAST_INLINE f32x8 sqrt(f32x8 a) { return _mm256_sqrt_ps(a); }
SHAPECAST_INLINE f64x4 sqrt(f64x4 a) { return _mm256_sqrt_pd(a); }
SHAPECAST_INLINE f32x8 max_or_second(f32x8 a, f32x8 b) { return _mm256_max_ps(a, b); }
SHAPECAST_INLINE f64x4 max_or_second(f64x4 a, f64x4 b) { return _mm256_max_pd(a, b); }
SHAPECAST_INLINE f32x8 min_or_second(f32x8 a, f32x8 b) { return _mm256_min_ps(a, b); }
SHAPECAST_INLINE f64x4 min_or_second(f64x4 a, f64x4 b) { return _mm256_min_pd(a, b); }
template <rounding Mode>
SHAPECAST_INLINE f32x8 round(f32x8 a) {
  return _mm256_round_ps(a, static_cast<int>(Mode));
}
template <rounding Mode>
SHAPECAST_INLINE f64x4 round(f64x4 a) {
  return _mm256_round_pd(a, static_cast<int>(Mode));
}
#endif

#if SHAPECAST_REGISTER_BYTES == 64
using f32x16 = vector<float, 64>;
using f64x8 = vector<double, 64>;

// Masked forms with every lane on: g++ 12 warns of uninitialised values inside the plain ones.
SHAPECAST_INLINE f32x16 sqrt(f32x16 a) { return _mm512_maskz_sqrt_ps(0xffff, a); }
SHAPECAST_INLINE f64x8 sqrt(f64x8 a) { return _mm512_maskz_sqrt_pd(0xff, a); }
SHAPECAST_INLINE f32x16 max_or_second(f32x16 a, f32x16 b) { return _mm512_maskz_max_ps(0xffff, a, b); }
SHAPECAST_INLINE f64x8 max_or_second(f64x8 a, f64x8 b) { return _mm512_maskz_max_pd(0xff, a, b); }
SHAPECAST_INLINE f32x16 min_or_second(f32x16 a, f32x16 b) { return _mm512_maskz_min_ps(0xffff, a, b); }
SHAPECAST_INLINE f64x8 min_or_second(f64x8 a, f64x8 b) { return _mm512_maskz_min_pd(0xff, a, b); }
#ifdef __FMA__
SHAPECAST_INLINE f32x16 fma(f32x16 a, f32x16 b, f32x16 c) { return _mm512_fmadd_ps(a, b, c); }
SHAPECAST_INLINE f64x8 fma(f64x8 a, f64x8 b, f64x8 c) { return _mm512_fmadd_pd(a, b, c); }
#endif

// At -O0 these are macros in g++, which convert their own mask to a signed type.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wsign-conversion"
template <rounding Mode>
SHAPECAST_INLINE f32x16 round(f32x16 a) {
  return _mm512_maskz_roundscale_ps(0xffff, a, static_cast<int>(Mode));
}
template <rounding Mode>
SHAPECAST_INLINE f64x8 round(f64x8 a) {
  return _mm512_maskz_roundscale_pd(0xff, a, static_cast<int>(Mode));
}
#pragma GCC diagnostic pop
#endif

inline constexpr int mask_bits_per_byte = 1;

/// A mask as an integer, lowest lane first.
template <class M>
SHAPECAST_INLINE std::uint64_t mask_bits(M mask) {
#if SHAPECAST_REGISTER_BYTES == 64
  if constexpr (sizeof(M) == 64) return _mm512_movepi8_mask(__m512i(mask));
#endif
#ifdef __AVX2__
  if constexpr (sizeof(M) == 32) return static_cast<unsigned>(_mm256_movemask_epi8(__m256i(mask)));
#endif
  if constexpr (sizeof(M) == 16) return static_cast<unsigned>(_mm_movemask_epi8(__m128i(mask)));
}

#endif

}  // namespace native
}  // namespace simd
}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
