// Moves packs between registers and contiguous memory, at any alignment.
#pragma once

#include "shapecast/simd/pack.hpp"
#include "shapecast/simd/resize.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {
namespace simd {

template <class Abi, class T, int... K>
SHAPECAST_INLINE pack<T, Abi> load(const T* p, indices<K...>) {
  using R = register_of<T, Abi>;
  constexpr int lanes = Abi::lanes, bytes = lanes * int{sizeof(T)};
  if constexpr (std::is_same_v<T, bool>) {
    using lane = native::element<R>;
    return {{-native::resize<lane, lanes>(native::load<register_of<std::uint8_t, Abi>, bytes>(p + K * lanes))...}};
  } else {
    return {{native::load<R, bytes>(p + K * lanes)...}};
  }
}

/// Reads exactly `Abi::size` elements.
template <class Abi, packable T>
SHAPECAST_INLINE pack<T, Abi> load(const T* p) {
  return load<Abi>(p, typename Abi::registers{});
}

/// Writes exactly `A::size` elements.
template <class T, class A, int... K>
SHAPECAST_INLINE void store(T* p, const indexed<T, A, K...>& a) {
  constexpr int lanes = A::lanes, bytes = lanes * int{sizeof(T)};
  if constexpr (std::is_same_v<T, bool>) {
    (native::store<bytes>(p + K * lanes, native::resize_mask<1, lanes>(a.reg[K]) & 1), ...);
  } else {
    (native::store<bytes>(p + K * lanes, a.reg[K]), ...);
  }
}

SHAPECAST_INLINE void prefetch(const void* p) { __builtin_prefetch(p); }

/// The same elements, divided differently among registers.
template <class To, class T, class A>
SHAPECAST_INLINE pack<T, To> repack(const pack<T, A>& a) {
  static_assert(To::size == A::size);
  if constexpr (std::is_same_v<To, A>) {
    return a;
  } else {
    T elements[A::size];
    store(elements, a);
    return load<To>(elements);
  }
}

/// A layout with as many elements as A, and room for each to become a T.
template <class T, class A, int Bytes = (int{sizeof(T)} > A::lane_bytes ? int{sizeof(T)} : A::lane_bytes),
          int Lanes = (A::lanes * Bytes > register_bytes ? register_bytes / Bytes : A::lanes)>
using widened_abi = abi<Lanes, Bytes, A::size / Lanes>;

/// Calls a scalar function on each pair of lanes.
template <class F, class T, class A>
SHAPECAST_INLINE pack<T, A> per_lane(F f, const pack<T, A>& a, const pack<T, A>& b) {
  T x[A::size], y[A::size];
  store(x, a);
  store(y, b);
  for (int i = 0; i < A::size; ++i) x[i] = f(x[i], y[i]);
  return load<A>(x);
}

}  // namespace simd
}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
