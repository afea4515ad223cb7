// From all the lanes of a pack to one value.
#pragma once

#include "shapecast/simd/bitwise.hpp"
#include "shapecast/simd/pack.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {
namespace simd {

SHAPECAST_INLINE constexpr bool any(bool mask) { return mask; }
SHAPECAST_INLINE constexpr bool all(bool mask) { return mask; }

template <class A, int... K>
SHAPECAST_INLINE bool any(const indexed<bool, A, K...>& mask) {
  return native::mask_bits((mask.reg[K] | ...)) != 0;
}

template <class A, int... K>
SHAPECAST_INLINE bool all(const indexed<bool, A, K...>& mask) {
  constexpr int bits = A::lanes * A::lane_bytes * native::mask_bits_per_byte;
  return native::mask_bits((mask.reg[K] & ...)) == ~std::uint64_t{} >> (64 - bits);
}

template <int First, int Count, class T, class A, class F>
SHAPECAST_INLINE pack<T, typename A::single> reduce_registers(const pack<T, A>& a, F& f) {
  if constexpr (Count == 1) {
    return {{a.reg[First]}};
  } else {
    return f(reduce_registers<First, Count / 2>(a, f), reduce_registers<First + Count / 2, Count - Count / 2>(a, f));
  }
}

/// Every lane of the result combines all the lanes of one register.
template <class T, class A, class F, int Distance = A::lanes / 2>
SHAPECAST_INLINE pack<T, A> reduce_across(const pack<T, A>& a, F& f, indices<Distance> /*next*/ = {}) {
  if constexpr (Distance == 0) {
    return a;
  } else {
    return reduce_across(f(a, pack<T, A>{{native::permute<native::swap_lanes<Distance>>(a.reg[0], a.reg[0])}}), f,
                         indices<Distance / 2>{});
  }
}

/// Combines all lanes in a tree. `f` takes two single-register packs.
template <class T, class A, class F>
SHAPECAST_INLINE T reduce(const pack<T, A>& a, F f) {
  return static_cast<T>(reduce_across(reduce_registers<0, A::count>(a, f), f).reg[0][0]);
}

/// The first Count lanes of one register, and the others of another.
template <int Count, class R>
SHAPECAST_INLINE R first_lanes(R first, R rest) {
  return native::permute<native::leading_lanes<Count, native::width<R>>>(first, rest);
}

/// Within each Block of lanes: every other Unit of lanes of one register, from unit Odd, and then of a second register.
template <int Odd, int Unit, int Block, int Lanes, int Width>
struct alternate_units {
  static constexpr int at(int i) {
    const int lane = i % Lanes, from = (lane % Block / Unit * 2 + Odd) * Unit + lane % Unit;
    return from / Block * Width + lane / Block * Block + from % Block;
  }
};

/// Lane i of the result combines all the lanes of `rows[i]`. Each round halves the rows, and the first rounds stay
/// within 16 bytes, where shuffles are cheapest.
template <int Done = 1, class T, class A, class F, int... I>
SHAPECAST_INLINE pack<T, A> reduce_each(const pack<T, A> (&rows)[sizeof...(I)], indices<I...>, F f) {
  constexpr int count = sizeof...(I), lanes = A::lanes, width = native::width<register_of<T, A>>;
  constexpr int near = 16 / int{sizeof(typename pack<T, A>::lane_type)} < lanes
                           ? 16 / int{sizeof(typename pack<T, A>::lane_type)}
                           : lanes;
  if constexpr (Done == lanes) {
    return rows[0];
  } else {
    using even = alternate_units<0, (Done < near ? 1 : near), (Done < near ? near : lanes), lanes, width>;
    using odd = alternate_units<1, (Done < near ? 1 : near), (Done < near ? near : lanes), lanes, width>;
    return [&]<int... J>(indices<J...> pairs) SHAPECAST_LAMBDA_INLINE {
      const pack<T, A> halved[] = {
          f(pack<T, A>{{native::permute<even>(rows[2 * J].reg[0], rows[2 * J + 1 < count ? 2 * J + 1 : 2 * J].reg[0])}},
            pack<T, A>{
                {native::permute<odd>(rows[2 * J].reg[0], rows[2 * J + 1 < count ? 2 * J + 1 : 2 * J].reg[0])}})...};
      return reduce_each<2 * Done>(halved, pairs, f);
    }
    (make_indices<(count + 1) / 2>{});
  }
}

}  // namespace simd
}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
