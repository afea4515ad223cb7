// A pack: a few registers of one element type, worked on in step to hide latency. Every pack of a kernel has the same
// number of lanes, so bytes, floats and masks mix in one loop. An xsimd batch always fills a register, and so cannot.
#pragma once

#include "shapecast/core/element.hpp"
#include "shapecast/simd/paired.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {
namespace simd {

template <class T>
concept packable_float = std::is_same_v<T, float> || std::is_same_v<T, double>;

template <class T>
concept packable_integer = std::is_integral_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= 8;

/// A pack of 16-bit floats holds their bits, and can only be moved and converted.
template <class T>
concept packable = std::is_same_v<T, bool> || packable_integer<T> || packable_float<T> || half_float<T>;

/// These have no order and no bits, so they are not `packable`, and have overloads of their own in complex.hpp.
template <class T>
concept packable_complex = complex_number<T> && packable_float<real_t<T>>;

/// What a pack can hold.
template <class T>
concept pack_element = packable<T> || packable_complex<T>;

/// A complex number takes a lane of each of two registers.
template <class T>
inline constexpr int lane_bytes_of = sizeof(real_t<T>);

/// The layout that every pack of one kernel shares: `Count` registers of `Lanes` lanes. `LaneBytes` is the size of the
/// kernel's widest element type.
template <int Lanes, int LaneBytes, int Count = 1>
struct abi {
  static constexpr int lanes = Lanes, lane_bytes = LaneBytes, count = Count, size = Lanes * Count;
  using single = abi<Lanes, LaneBytes, 1>;
  using registers = make_indices<Count>;
};

/// One full register of T.
template <class T>
using widest_abi = abi<register_bytes / lane_bytes_of<T>, lane_bytes_of<T>>;

/// The fixed-width twin of T, so that `long` and `long long` share their register type.
template <class T>
using lane_t = std::conditional_t<packable_float<T>, T,
                                  std::conditional_t<std::is_signed_v<T>, signed_t<sizeof(T)>, unsigned_t<sizeof(T)>>>;

/// `pack<bool, Abi>` is a mask, of all-ones or zero lanes. A register has at least 16 bytes; lanes past `Abi::lanes`
/// hold anything. The last parameter is never given: it lets a function expand over the registers with no loop.
template <class T, class Abi, class = typename Abi::registers>
struct pack {
  using value_type = T;
  using abi_type = Abi;
  using lane_type = std::conditional_t<std::is_same_v<T, bool>, signed_t<Abi::lane_bytes>, lane_t<real_t<T>>>;
  using vector_type = std::conditional_t<packable_complex<T>, native::paired<native::holding<lane_type, Abi::lanes>>,
                                         native::holding<lane_type, Abi::lanes>>;

  vector_type reg[Abi::count];
};

/// `pack<T, Abi>`, as a parameter from which to deduce its register numbers.
template <class T, class Abi, int... K>
using indexed = pack<T, Abi, indices<K...>>;

template <class T, class Abi>
using register_of = typename pack<T, Abi>::vector_type;

template <class V>
struct value_traits {
  using scalar = V;
  template <class To>
  using with = To;
};

template <class T, class Abi, class Registers>
struct value_traits<pack<T, Abi, Registers>> {
  using scalar = T;
  template <class To>
  using with = pack<To, Abi>;
};

template <class V>
using scalar_of = typename value_traits<V>::scalar;

/// A scalar or a pack, as V is, of element type To.
template <class To, class V>
using like = typename value_traits<V>::template with<To>;

template <class V>
using mask_of = like<bool, V>;

template <class V>
concept pack_type = !std::is_same_v<scalar_of<V>, V>;

/// A scalar or a pack.
template <class V>
concept packable_value = packable<scalar_of<V>>;

template <class V>
concept floating_value = packable_float<scalar_of<V>>;

template <class V>
concept complex_value = packable_complex<scalar_of<V>>;

template <class V>
concept complex_pack_type = complex_value<V> && pack_type<V>;

template <class V>
concept integer_value = packable_integer<scalar_of<V>>;

template <class V>
concept mask_value = std::is_same_v < scalar_of<V>,
bool > ;

template <class T>
concept packable_bits = packable<T> && std::is_integral_v<T>;

template <class Abi, class T, int... K>
SHAPECAST_INLINE pack<T, Abi> splat(T x, indices<K...>) {
  using lane = typename pack<T, Abi>::lane_type;
  lane value;
  if constexpr (half_float<T>) {
    value = x.bits();
  } else {
    value = static_cast<lane>(x);
  }
  // Subtracting zero keeps -0.0, where adding would not.
  const auto r = std::is_same_v<T, bool> ? register_of<T, Abi>{} - value : value - register_of<T, Abi>{};
  return {{(static_cast<void>(K), r)...}};
}

template <class Abi, class T, int... K>
SHAPECAST_INLINE pack<std::complex<T>, Abi> splat(std::complex<T> z, indices<K...>) {
  const auto r = native::alternate<register_of<T, Abi>>(z.real(), z.imag());
  return {{{(static_cast<void>(K), r), r}...}};
}

template <class Abi, pack_element T>
SHAPECAST_INLINE pack<T, Abi> splat(T x) {
  return splat<Abi>(x, typename Abi::registers{});
}

template <class V>
SHAPECAST_INLINE constexpr V constant(scalar_of<V> x) {
  if constexpr (requires { V::literal(x); }) {  // see symbol.hpp
    return V::literal(x);
  } else if constexpr (pack_type<V>) {
    return splat<typename V::abi_type>(x, typename V::abi_type::registers{});
  } else {
    return x;
  }
}

template <class R, int... I>
SHAPECAST_INLINE R count_from(int first, indices<I...>) {
  return R{static_cast<native::element<R>>(first + I)...};
}

template <class Abi, class T, int... K>
SHAPECAST_INLINE pack<T, Abi> iota(indices<K...>) {
  return {{count_from<register_of<T, Abi>>(K * Abi::lanes, make_indices<Abi::lanes>{})...}};
}

/// 0, 1, 2, ... across all registers.
template <class Abi, class T>
SHAPECAST_INLINE pack<T, Abi> iota() {
  return iota<Abi, T>(typename Abi::registers{});
}

template <class T, class A>
requires(!half_float<T>) SHAPECAST_INLINE T lane(const pack<T, A>& a, index_t i) {
  return static_cast<T>(a.reg[i / A::lanes][i % A::lanes]);
}

template <class V>
SHAPECAST_INLINE constexpr scalar_of<V> first_lane(const V& a) {
  if constexpr (pack_type<V>) {
    return lane(a, 0);
  } else {
    return a;
  }
}

/// One register, in each of Abi's.
template <class Abi, class T, class A>
SHAPECAST_INLINE pack<T, Abi> repeat(const pack<T, A>& a) {
  pack<T, Abi> result;
#pragma GCC unroll 8
  for (int k = 0; k < Abi::count; ++k) result.reg[k] = a.reg[0];
  return result;
}

/// The same bits, as another type of the same size.
template <class To, packable T>
SHAPECAST_INLINE constexpr To reinterpret(T x) {
  return __builtin_bit_cast(To, x);
}

template <class To, class T, class A, int... K>
SHAPECAST_INLINE pack<To, A> reinterpret(const indexed<T, A, K...>& a) {
  return {{register_of<To, A>(a.reg[K])...}};
}

template <class T, class A, int... K>
SHAPECAST_INLINE pack<T, A> opaque(const indexed<T, A, K...>& a) {
  return {{native::opaque(a.reg[K])...}};
}

/// The smallest pack of x. A scalar that goes through the pack's code gets the pack's bits.
template <pack_element T>
SHAPECAST_INLINE auto as_pack(T x) {
  return splat<abi<16 / lane_bytes_of<T>, lane_bytes_of<T>>>(x);
}

}  // namespace simd
}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
