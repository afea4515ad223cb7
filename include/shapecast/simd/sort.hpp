// The two steps of a vector quicksort: splitting a register about a pivot, and sorting a few registers by a network.
#pragma once

#include "shapecast/core/axis_array.hpp"
#include "shapecast/simd/transpose.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {
namespace simd {

/// Narrower types are widened first. No key is NaN.
template <class T>
concept sort_key = packable<T> && sizeof(T) >= 4;

template <sort_key T>
inline constexpr int sort_lanes = tile_size<T>;
template <sort_key T>
using sort_register = native::holding<lane_t<T>, sort_lanes<T>>;

#ifdef __AVX2__
inline constexpr bool can_partition = true;

/// For each set of lanes, the order of 32-bit words that puts those lanes first.
template <int Lanes>
struct partition_orders {
  constexpr partition_orders() {
    for (int set = 0; set < 1 << Lanes; ++set) {
      int next = 0;
      for (int word = 0; word < 16; ++word) {
        if ((set >> (word % 8 * Lanes / 8) & 1) != word / 8) order[set][next++] = static_cast<std::uint8_t>(word % 8);
      }
    }
  }
  std::uint8_t order[std::size_t{1} << Lanes][8] = {};
};
template <int Lanes>
inline constexpr partition_orders<Lanes> partition_table;

/// A bit for each lane.
template <class M>
SHAPECAST_INLINE unsigned lane_set(M mask) {
  return static_cast<unsigned>(native::width<M> == 8 ? _mm256_movemask_ps(__m256(mask))
                                                     : _mm256_movemask_pd(__m256d(mask)));
}

template <class R>
SHAPECAST_INLINE R with_lanes_first(R r, unsigned set) {
  const auto order = native::load<__m128i, 8>(partition_table<native::width<R>>.order[set]);
  return R(_mm256_permutevar8x32_epi32(__m256i(r), _mm256_cvtepu8_epi32(order)));
}
#else
inline constexpr bool can_partition = false;
template <class M>
unsigned lane_set(M mask);
template <class R>
R with_lanes_first(R r, unsigned set);
#endif

/// Copies the keys below the pivot, or up to it, to the start of `to`, and the others to its end. Returns how many go
/// first. There are at least three registers of them.
template <bool OrEqual, sort_key T>
SHAPECAST_INLINE index_t partition(const T* from, T* to, index_t count, T pivot) {
  T* low = to;
  T* high = to + count;
  if constexpr (can_partition) {
    using R = sort_register<T>;
    constexpr int lanes = sort_lanes<T>;
    const R limit = pivot - R{};
    const auto goes_first = [&](R r) SHAPECAST_LAMBDA_INLINE { return lane_set(OrEqual ? r <= limit : r < limit); };
    // Both ends get the whole register. The odd keys go first, so the two stores overlap only when they coincide.
    const int odd = static_cast<int>(count & (lanes - 1));
    const R head = native::load<R>(from);
    const unsigned real = (1u << odd) - 1, early = goes_first(head) & real;
    native::store<sizeof(R)>(low, with_lanes_first(head, early));
    native::store<sizeof(R)>(high - lanes, with_lanes_first(head, early | (((1u << lanes) - 1) ^ real)));
    low += __builtin_popcount(early);
    high -= odd - __builtin_popcount(early);
#pragma GCC unroll 2
    for (index_t i = odd; i < count; i += lanes) {
      const R r = native::load<R>(from + i);
      const unsigned set = goes_first(r);
      const R split = with_lanes_first(r, set);
      native::store<sizeof(R)>(low, split);
      native::store<sizeof(R)>(high -= lanes, split);
      const index_t moved = __builtin_popcountll(set);
      low += moved;
      high += moved;
    }
  } else {
    for (index_t i = 0; i < count; ++i) {
      const T key = *low = high[-1] = from[i];
      const bool first = OrEqual ? key <= pivot : key < pivot;
      low += first;
      high -= !first;
    }
  }
  return low - to;
}

/// Puts the lesser of each lane in `a`. Where 0 meets -0, both are kept.
template <class R>
SHAPECAST_INLINE void exchange(R& a, R& b) {
  const R least = native::min_or_second(a, b);
  b = native::max_or_second(b, a);
  a = least;
}

/// The second register's lanes where their number has this bit.
template <int Bit, int Lanes>
struct upper_lanes {
  static constexpr int at(int i) { return (i & Bit) != 0 ? Lanes + i : i; }
};

/// Orders each lane with the one whose number differs in Bits, of which Top is the highest.
template <int Bits, int Top, class R>
SHAPECAST_INLINE R exchange_lanes(R r) {
  const R other = native::permute<native::swap_lanes<Bits>>(r, r);
  return native::permute<upper_lanes<Top, native::width<R>>>(native::min_or_second(r, other),
                                                             native::max_or_second(r, other));
}

/// The comparisons of Batcher's odd-even merge sort, or of a bitonic merge alone.
template <int Count, bool Merges>
struct network {
  constexpr network() {
    for (int run = Merges ? Count / 2 : 1; run > 0 && run < Count; run *= 2) {
      for (int gap = run; gap > 0; gap /= 2) {
        for (int i = 0; i + gap < Count; ++i) {
          const bool in_one_merge = i / (2 * run) == (i + gap) / (2 * run);
          if (in_one_merge && ((i & gap) == 0) == (Merges || gap == run)) first[size] = i, second[size++] = i + gap;
        }
      }
    }
  }
  int size = 0;
  int first[4 * Count] = {};
  int second[4 * Count] = {};
};

template <bool Merges, class R, int Count>
SHAPECAST_INLINE void exchange_registers(R (&r)[Count]) {
  static constexpr network<Count, Merges> steps;
#pragma GCC unroll 64
  for (int i = 0; i < steps.size; ++i) exchange(r[steps.first[i]], r[steps.second[i]]);
}

/// Merges sorted runs that lie down the registers, each in Span / 2 lanes, until there is one. Counting down the
/// registers first leaves most comparisons with no shuffle.
template <int Span, class R, int Count>
SHAPECAST_INLINE void merge_lanes(R (&r)[Count]) {
  constexpr int lanes = native::width<R>;
  if constexpr (Count == 1) r[0] = exchange_lanes<Span - 1, Span / 2>(r[0]);
#pragma GCC unroll 8
  for (int k = 0; k < Count / 2; ++k) {
    R low = r[k], high = native::permute<native::swap_lanes<Span - 1>>(r[Count - 1 - k], r[Count - 1 - k]);
    exchange(low, high);
    r[k] = native::permute<upper_lanes<Span / 2, lanes>>(low, high);
    high = native::permute<upper_lanes<Span / 2, lanes>>(high, low);
    r[Count - 1 - k] = native::permute<native::swap_lanes<Span - 1>>(high, high);
  }
#pragma GCC unroll 16
  for (int k = 0; k < Count; ++k) {
    if constexpr (Span > 4) r[k] = exchange_lanes<2, 2>(r[k]);
    if constexpr (Span > 2) r[k] = exchange_lanes<1, 1>(r[k]);
  }
  exchange_registers<true>(r);
  if constexpr (Span < lanes) merge_lanes<2 * Span>(r);
}

/// Stores lane 0 of every register, then lane 1, and so on.
template <int Rounds, class T, class R, int... K>
SHAPECAST_INLINE void store_columns(T* to, const R (&r)[sizeof...(K)], indices<K...> each) {
  constexpr int count = sizeof...(K), lanes = native::width<R>;
  if constexpr (count >= lanes) {
    T rows[count * lanes];
    (native::store<sizeof(R)>(rows + K * lanes, r[K]), ...);
#pragma GCC unroll 8
    for (int k = 0; k < count; k += lanes) transpose_tile(rows + k * lanes, lanes, to + k, count);
  } else if constexpr (Rounds == 0) {
    (native::store<sizeof(R)>(to + K * lanes, r[K]), ...);
  } else {
    const R zipped[] = {native::permute<native::zip<K % 2 * lanes / 2, lanes>>(r[K / 2], r[K / 2 + count / 2])...};
    store_columns<Rounds - 1>(to, zipped, each);
  }
}

/// Sorts keys that fill at least one register, and more than half of Count. `to` may be `from`.
template <int Count, sort_key T>
SHAPECAST_NOINLINE void sort_registers(const T* from, T* to, index_t count, T greatest) {
  using R = sort_register<T>;
  using M = sort_register<signed_t<sizeof(T)>>;
  constexpr int lanes = sort_lanes<T>;
  // No register reaches past the last key. Where one then overlaps those before it, it is padded instead.
  const auto start = [&](int k) SHAPECAST_LAMBDA_INLINE {
    return 2 * k < Count ? k * lanes : smaller(k * lanes, count - lanes);
  };
  R r[Count];
#pragma GCC unroll 16
  for (int k = 0; k < Count; ++k) {
    r[k] = native::load<R>(from + start(k));
    if (2 * k < Count) continue;
    const M last = static_cast<native::element<M>>(count) - M{};
    r[k] = native::blend(M(count_from<M>(-(k + 1) * lanes, make_indices<lanes>{}) + last < 0), greatest - R{}, r[k]);
  }
  exchange_registers<false>(r);
  merge_lanes<2>(r);
  T sorted[Count * lanes];
  store_columns<__builtin_ctz(Count)>(+sorted, r, make_indices<Count>{});
#pragma GCC unroll 16
  for (int k = 0; k < Count; ++k) native::store<sizeof(R)>(to + start(k), native::load<R>(sorted + start(k)));
}

}  // namespace simd
}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
