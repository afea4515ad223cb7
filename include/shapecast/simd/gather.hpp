// Moves the lanes of a register from and to offsets that are known at compile time, by the widest pieces that they
// allow. Nothing below the lowest offset or above the highest is touched.
#pragma once

#include <bit>

#include "shapecast/simd/shuffle.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {
namespace simd {

/// In elements, for the first lanes of a register. They need not fill it.
template <index_t... Offset>
struct offsets {
  static constexpr int count = sizeof...(Offset);
  static constexpr index_t at[sizeof...(Offset) + 1] = {Offset..., 0};

  /// The distance from each to the next, or 0 if it varies.
  static constexpr index_t step = [] {
    for (int i = 2; i < count; ++i) {
      if (at[i] - at[i - 1] != at[1] - at[0]) return index_t{0};
    }
    return count > 1 ? at[1] - at[0] : 1;
  }();
  static constexpr index_t lowest = [] {
    index_t found = at[0];
    ((found = Offset < found ? Offset : found), ...);
    return found;
  }();
  static constexpr index_t span = [] {
    index_t found = 0;
    ((found = Offset - lowest > found ? Offset - lowest : found), ...);
    return found + 1;
  }();

  /// How many lanes differ from the one before, and the first that does.
  static constexpr int changes = [] {
    int found = 0;
    for (int i = 1; i < count; ++i) found += at[i] != at[i - 1] ? 1 : 0;
    return found;
  }();
  static constexpr int first_change = [] {
    int found = 1;
    while (found < count && at[found] == at[0]) ++found;
    return found;
  }();

  /// A gathered register repeats after this many lanes, so that two of them are joined by a blend.
  static constexpr int period = static_cast<int>(std::bit_ceil(unsigned{count}));
  static constexpr bool is_one_piece = step == 1 && count == period;
};

template <class Offsets, int First, int... I>
auto list_part(indices<I...>) -> offsets<Offsets::at[First + I] - Offsets::at[First]...>;
template <class Offsets, int First, int Count>
using part_of = decltype(list_part<Offsets, First>(make_indices<Count>{}));

template <index_t Step, int... I>
auto list_steps(indices<I...>) -> offsets<Step * I...>;
template <int Count, index_t Step = 1>
using stepped = decltype(list_steps<Step>(make_indices<Count>{}));

namespace native {

/// One lane that is as wide as `Bytes` bytes of R, and lives in the same kind of register.
template <class R, int Bytes>
using word_for = std::conditional_t<Bytes == sizeof(element<R>), element<R>,
                                    std::conditional_t<packable_float<element<R>>, double, unsigned_t<Bytes>>>;

template <class Word, class R, int... I>
SHAPECAST_INLINE R each_lane(Word value, indices<I...>) {
  return R(vector<Word, sizeof(R)>{(void(I), value)...});
}

/// `Bytes` bytes, again and again.
template <class R, int Bytes>
SHAPECAST_INLINE R load_repeated(const void* p) {
  if constexpr (Bytes <= 8) {
    using word = word_for<R, Bytes>;
    return each_lane<word, R>(static_cast<const unaligned<word>*>(p)->value, make_indices<int{sizeof(R)} / Bytes>{});
#ifdef __AVX2__
  } else if constexpr (Bytes == 16 && sizeof(R) == 32) {
    return R(_mm256_broadcastsi128_si256(load<vector<long long, 16>>(p)));
#endif
  } else {
    using piece = vector<element<R>, Bytes>;
    return repeat<width<piece>, width<R>>(load<piece>(p));
  }
}

template <int Period, int Width>
struct joined_halves {
  static constexpr int at(int i) { return i % Period < Period / 2 ? i : Width + i; }
};

/// The first half of each Period of lanes from `a`, and the second from `b`.
template <int Period, class R>
SHAPECAST_INLINE R join_halves(R a, R b) {
#if defined(__AVX__) && !defined(__clang__)  // g++ would choose slower shuffles than a blend
  if constexpr (constexpr int floats = Period * int{sizeof(element<R>)} / 4; sizeof(R) == 32 && floats >= 2)
    return R(__builtin_ia32_blendps256(vector<float, 32>(a), vector<float, 32>(b),
                                       floats == 2   ? 0xAA
                                       : floats == 4 ? 0xCC
                                                     : 0xF0));
#endif
  // g++ would otherwise build the register in memory, a lane at a time.
  return permute<joined_halves<Period, width<R>>>(opaque(a), opaque(b));
}

/// From a register of all the elements that the offsets span. Taking the nearest copy of each keeps a shuffle within
/// 16 bytes where it can.
template <class Offsets>
struct within_span {
  static constexpr int at(int i) {
    constexpr int period = static_cast<int>(std::bit_ceil(static_cast<unsigned>(Offsets::span)));
    const int lane = i % Offsets::period < Offsets::count ? i % Offsets::period : Offsets::count - 1;
    return i / period * period + static_cast<int>(Offsets::at[lane] - Offsets::lowest);
  }
};

/// From two registers, of which one starts at the lowest offset and the other ends at the highest.
template <class Offsets, int Width>
struct within_two {
  static constexpr int at(int i) {
    const int lane = i % Offsets::period < Offsets::count ? i % Offsets::period : Offsets::count - 1;
    const auto from = static_cast<int>(Offsets::at[lane] - Offsets::lowest);
    return from < Width ? from : from + 2 * Width - static_cast<int>(Offsets::span);
  }
};

/// From two loads of half a register: one starts at the lowest offset, and the other ends at the highest.
template <class Offsets, int Width>
struct within_halves {
  static constexpr int half = Width / 2;
  static constexpr index_t start(int i) { return i < half ? Offsets::lowest : Offsets::lowest + Offsets::span - half; }
  static constexpr int at(int i) { return i / half * half + static_cast<int>(Offsets::at[i] - start(i)); }

  static constexpr bool is_possible = [] {
    bool found = Offsets::count == Width && Offsets::span > half && Offsets::span < Width;
    for (int i = 0; found && i < Width; ++i) found = Offsets::at[i] >= start(i) && Offsets::at[i] < start(i) + half;
    return found;
  }();
};

/// In each half: the even lanes of one register, and the odd lanes of another.
struct even_in_halves {
  static constexpr int at(int i) { return i / 4 * 4 + i % 2 * 2 + (i % 4 < 2 ? 0 : 9); }
};
struct pairs_in_order {
  static constexpr int at(int i) { return i / 2 + i % 2 * 2; }
};

/// The lanes of `a`, and from First on those of `b`.
template <int First, class R>
SHAPECAST_INLINE R blend_from(R a, R b) {
#if defined(__AVX__) && !defined(__clang__)
  if constexpr (sizeof(R) == 32)
    return R(
        __builtin_ia32_blendps256(vector<float, 32>(a), vector<float, 32>(b), 0xFF << First * 8 / width<R> & 0xFF));
#endif
  return permute<leading_lanes<First, width<R>>>(opaque(a), opaque(b));
}

/// Whether `load_halves` fills R.
template <class R>
inline constexpr bool has_halves =
#ifdef __AVX2__
    sizeof(R) == 32;
#else
    false;
#endif

template <class R, class Offsets, class T, int... I>
SHAPECAST_INLINE R gather_each(const T* p, indices<I...>) {
  return R{reinterpret_cast<const unaligned<T>*>(
               p + Offsets::at[I % Offsets::period < Offsets::count ? I % Offsets::period : Offsets::count - 1])
               ->value...};
}

template <class R, class Offsets, class T>
SHAPECAST_INLINE R gather(const T* p) {
  constexpr int count = Offsets::count, half = Offsets::period / 2, size = sizeof(T);
  constexpr index_t step = Offsets::step, span = Offsets::span;
  if constexpr (span == 1 || Offsets::is_one_piece) {
    return load_repeated<R, static_cast<int>(span) * size>(p);
  } else if constexpr (Offsets::changes == 1 && count == width<R> && sizeof(R) == 32 && size >= 4) {
    return blend_from<Offsets::first_change>(load_repeated<R, size>(p),
                                             load_repeated<R, size>(p + Offsets::at[count - 1]));
  } else if constexpr (has_halves<R> && within_halves<Offsets, width<R>>::is_possible) {
    using halves = within_halves<Offsets, width<R>>;
    const R both = opaque(load_halves<R>(p + halves::start(0), p + halves::start(half)));
    return permute<halves>(both, both);
  } else if constexpr (count == 4 && step == 2 && size == 4 && sizeof(R) == 32) {
    return permute<even_in_halves>(load_repeated<R, 16>(p), load_repeated<R, 16>(p + 3));
  } else if constexpr (span <= width<R> && step != 1 && std::popcount(static_cast<unsigned>(span)) < count) {
    const R spanned = gather<R, stepped<static_cast<int>(span)>>(p + Offsets::lowest);
    return permute<within_span<Offsets>>(spanned, spanned);
  } else if constexpr (count == width<R> && step == 2 && size == 4 && sizeof(R) == 32) {
    // AMD's processors move pairs of lanes across a register sooner than single ones.
    const auto pairs = vector<double, 32>(opaque(permute<even_in_halves>(load<R>(p), load<R>(p + 7))));
    return R(permute<pairs_in_order>(pairs, pairs));
  } else if constexpr (count == width<R> && count > 2 && step >= 2 && step <= 4 && step < count / 2 + 1) {
    using plan = strided_lanes<static_cast<int>(step), count, count>;
    return load_strided<plan, R, sizeof(R)>(p, make_indices<plan::blended - 1>{});
  } else if constexpr (count > 4 && step != 1 && span > width<R> && span <= 2 * width<R>) {
    return permute<within_two<Offsets, width<R>>>(load<R>(p + Offsets::lowest),
                                                  load<R>(p + Offsets::lowest + span - width<R>));
  } else if constexpr (step != 0 && step != 1 && (size < 4 || sizeof(R) == 16)) {
    return gather_each<R, Offsets>(p, make_indices<width<R>>{});
  } else {
    return join_halves<Offsets::period>(gather<R, part_of<Offsets, 0, half>>(p),
                                        gather<R, part_of<Offsets, half, count - half>>(p + Offsets::at[half]));
  }
}

/// Writes the lanes from First.
template <class Offsets, bool InOrder, int First = 0, class T, class R>
SHAPECAST_INLINE void scatter(T* p, R r) {
  constexpr int count = Offsets::count, half = Offsets::period / 2, bytes = count * int{sizeof(T)};
  if constexpr (!Offsets::is_one_piece) {
    scatter<part_of<Offsets, 0, half>, InOrder, First>(p, r);
    scatter<part_of<Offsets, half, count - half>, InOrder, First + half>(p + Offsets::at[half], r);
  } else if constexpr (bytes <= 8) {
    using word = word_for<R, bytes>;
    reinterpret_cast<unaligned<word>*>(p)->value = vector<word, sizeof(R)>(r)[First / count];
  } else if constexpr (InOrder && bytes == sizeof(R)) {
    store_in_order<bytes>(p, r);
  } else {
    store<bytes>(p, permute<progression<First, 1, count>>(r, r, make_indices<count>{}));
  }
}

/// Of the words of complex numbers, which take Each.
template <class Offsets, int Each, int... I>
auto list_words(indices<I...>) -> offsets<Offsets::at[I / Each] * Each + I % Each...>;

/// Where the words lie that go in one half of a paired<R>.
template <class R, class Offsets>
struct paired_offsets {
  static constexpr int each = sizeof(element<R>) / 4,
                       in_low = Offsets::count < width<R> / 2 ? Offsets::count : width<R> / 2;
  static constexpr int in_high = Offsets::count - in_low;
  static constexpr index_t to_high = Offsets::at[in_low] * each;

  using low = decltype(list_words<Offsets, each>(make_indices<in_low * each>{}));
  using high = decltype(list_words<part_of<Offsets, in_low, in_high>, each>(make_indices<in_high * each>{}));
};

/// Register J of the lanes of two registers taken in turn.
template <int J, class R>
SHAPECAST_INLINE R zipped(R a, R b) {
  return permute<zip<J * width<R> / 2, width<R>>>(a, b);
}

/// With an odd Count, each lane of part K has the same place in whichever register it goes to.
template <int K, int Count, int Width>
struct lanes_in_place {
  static constexpr int at(int i) {
    int lane = 0;
    while ((lane * Count + K) % Width != i) ++lane;
    return lane;
  }
};

template <int J, int K, int Count, int Width>
struct lanes_of_part {
  static constexpr int at(int i) { return (J * Width + i) % Count == K ? Width + i : i; }
};

/// Register J of the lanes of up to four registers taken in turn, once the first Done of them are in it.
template <int J, int Done = 1, class R, std::size_t Count>
SHAPECAST_INLINE R interleave(const R (&parts)[Count], R so_far) {
  if constexpr (Done == Count) {
    return so_far;
  } else if constexpr (Count % 2 != 0) {  // one shuffle of each part, which all the registers share, and then blends
    if constexpr (Done == 1) so_far = opaque(permute<lanes_in_place<0, Count, width<R>>>(so_far, so_far));
    const R next = opaque(permute<lanes_in_place<Done, Count, width<R>>>(parts[Done], parts[Done]));
    return interleave<J, Done + 1>(parts, permute<lanes_of_part<J, Done, Count, width<R>>>(so_far, next));
  } else if constexpr (Count == 4) {  // two rounds of zips, which the registers share
    return zipped<J % 2>(opaque(zipped<J / 2>(parts[0], parts[2])), opaque(zipped<J / 2>(parts[1], parts[3])));
  } else {
    return zipped<J>(parts[0], parts[1]);
  }
}

}  // namespace native

/// The register whose first lanes lie at these offsets, of which the first is 0. Its other lanes repeat some of those.
template <class Abi, class Offsets, packable T>
SHAPECAST_INLINE register_of<T, Abi> gather(const T* p) {
  using stored = lane_t<std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>>;
  const auto r = native::gather<native::holding<stored, Abi::lanes>, Offsets>(reinterpret_cast<const stored*>(p));
  if constexpr (std::is_same_v<T, bool>) {
    return -native::resize<signed_t<Abi::lane_bytes>, Abi::lanes>(r);
  } else {
    return r;
  }
}

template <class Abi, class Offsets, packable_float T>
SHAPECAST_INLINE register_of<std::complex<T>, Abi> gather(const std::complex<T>* p) {
  using R = register_of<T, Abi>;
  using at = native::paired_offsets<R, Offsets>;
  const auto* words = reinterpret_cast<const double*>(p);
  const auto low = R(native::gather<native::words<R>, typename at::low>(words));
  if constexpr (at::in_high == 0) {
    return {low, low};
  } else {
    return {low, R(native::gather<native::words<R>, typename at::high>(words + at::to_high))};
  }
}

/// The reverse. InOrder: see store_in_order.
template <class Abi, class Offsets, bool InOrder, packable T>
SHAPECAST_INLINE void scatter(T* p, register_of<T, Abi> r) {
  if constexpr (std::is_same_v<T, bool>) {
    native::scatter<Offsets, InOrder>(p, native::resize_mask<1, Abi::lanes>(r) & 1);
  } else {
    native::scatter<Offsets, InOrder>(p, r);
  }
}

template <class Abi, class Offsets, bool InOrder, packable_float T>
SHAPECAST_INLINE void scatter(std::complex<T>* p, register_of<std::complex<T>, Abi> r) {
  using W = native::words<register_of<T, Abi>>;
  using at = native::paired_offsets<register_of<T, Abi>, Offsets>;
  auto* words = reinterpret_cast<double*>(p);
  native::scatter<typename at::low, InOrder>(words, W(r.low));
  if constexpr (at::in_high > 0) native::scatter<typename at::high, InOrder>(words + at::to_high, W(r.high));
}

/// Writes lane i of part k to `p[Offsets::at[i] + k]`. If that leaves no gaps, the lanes are interleaved in registers.
template <class Abi, class Offsets, pack_element T, int... K>
SHAPECAST_INLINE void scatter_parts(T* p, const register_of<T, Abi> (&parts)[sizeof...(K)], indices<K...>) {
  constexpr int count = sizeof...(K), lanes = Abi::lanes, total = Offsets::count * count;
  if constexpr (Offsets::step == count && native::width<register_of<T, Abi>> == lanes) {
    const auto write = [&]<int J>(indices<J>) SHAPECAST_LAMBDA_INLINE {
      if constexpr (constexpr int left = total - J * lanes; left > 0)
        scatter<Abi, stepped<(left < lanes ? left : lanes)>, false>(p + J * lanes,
                                                                    native::interleave<J>(parts, parts[0]));
    };
    (write(indices<K>{}), ...);
  } else {
    (scatter<Abi, Offsets, false>(p + K, parts[K]), ...);
  }
}

}  // namespace simd
}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
