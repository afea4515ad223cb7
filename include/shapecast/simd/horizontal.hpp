// From all the lanes of a pack to one value.
#pragma once

#include "shapecast/simd/bitwise.hpp"
#include "shapecast/simd/pack.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {
namespace simd {

SHAPECAST_INLINE constexpr bool any(bool mask) { return mask; }
SHAPECAST_INLINE constexpr bool all(bool mask) { return mask; }
SHAPECAST_INLINE constexpr int first_true(bool mask) { return mask ? 0 : 1; }

template <class A, int... K>
SHAPECAST_INLINE bool any(const indexed<bool, A, K...>& mask) {
  return native::mask_bits((mask.reg[K] | ...)) != 0;
}

template <class A, int... K>
SHAPECAST_INLINE bool all(const indexed<bool, A, K...>& mask) {
  constexpr int bits = A::lanes * A::lane_bytes * native::mask_bits_per_byte;
  return native::mask_bits((mask.reg[K] & ...)) == ~std::uint64_t{} >> (64 - bits);
}

/// `A::size` if no lane is true.
template <class A>
SHAPECAST_INLINE int first_true(const pack<bool, A>& mask) {
#pragma GCC unroll 8
  for (int k = 0; k < A::count; ++k) {
    if (const auto bits = native::mask_bits(mask.reg[k])) {
      return k * A::lanes + __builtin_ctzll(bits) / (A::lane_bytes * native::mask_bits_per_byte);
    }
  }
  return A::size;
}

template <int First, int Count, class T, class A, class F>
SHAPECAST_INLINE pack<T, typename A::single> reduce_registers(const pack<T, A>& a, F& f) {
  if constexpr (Count == 1) {
    return {{a.reg[First]}};
  } else {
    return f(reduce_registers<First, Count / 2>(a, f), reduce_registers<First + Count / 2, Count - Count / 2>(a, f));
  }
}

template <int Distance>
struct swap_lanes {
  static constexpr int at(int i) { return i ^ Distance; }
};

template <int Distance, class T, class A, class F>
SHAPECAST_INLINE T reduce_lanes(const pack<T, A>& a, F& f) {
  if constexpr (Distance == 0) {
    return static_cast<T>(a.reg[0][0]);
  } else {
    return reduce_lanes<Distance / 2>(f(a, pack<T, A>{{native::permute<swap_lanes<Distance>>(a.reg[0], a.reg[0])}}), f);
  }
}

/// Combines all lanes in a tree. `f` takes two single-register packs.
template <class T, class A, class F>
SHAPECAST_INLINE T reduce(const pack<T, A>& a, F f) {
  return reduce_lanes<A::lanes / 2>(reduce_registers<0, A::count>(a, f), f);
}

}  // namespace simd
}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
