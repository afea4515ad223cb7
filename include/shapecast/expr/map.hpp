// The node that applies an operation to broadcast operands, element by element.
#pragma once

#include <boost/hana/basic_tuple.hpp>

#include "shapecast/expr/operands.hpp"
#include "shapecast/simd/simd.hpp"

namespace shapecast::detail {

/// What the evaluator knows of an operation: that it is the step of a sum, a product that may fuse into one, or only
/// repeats its operand.
enum class role { other, accumulate, multiply, square, stretch };

template <class Op>
inline constexpr role role_of = role::other;
template <class Op>
requires requires { Op::plays; }
inline constexpr role role_of<Op> = Op::plays;

template <class Op>
concept calls_user = requires {
  typename Op::user_function;
};

template <class Op, class... T>
using result_of = std::remove_cvref_t<decltype(std::declval<const Op&>().apply(std::declval<const T&>()...))>;

template <class Op, class... Children>
inline constexpr node_traits map_traits =
    (node_traits{static_cast<int>(Op::weight) > 1 ? 4 : static_cast<int>(Op::weight), static_cast<int>(Op::weight),
                 true, calls_user<Op>} |
     ... | Children::traits)
        .traced_if(!std::is_integral_v<result_of<Op, value_of<Children>...>> && !stops_gradient<Op>);

template <class S, class Op, class... Children>
using map_scalar = scalar_if<result_of<Op, value_of<Children>...>,
                             S::static_rank == 0 ||
                                 (!ranked_shape<S> && role_of<Op> != role::stretch && (of_rank_zero<Children> && ...)),
                             map_traits<Op, Children...>.is_readable()>;

/// A base by which clang can refuse a long expression without printing it. Its number differs from its operands', as
/// two bases of one type could not share an address.
template <int Maps>
struct brief_name {};

template <class Node>
inline constexpr int maps_in = 0;

template <class S, class Op, class... Children>
class map_node : public shaped_node<map_node<S, Op, Children...>, S, map_scalar<S, Op, Children...>>,
                 public brief_name<(1 + ... + maps_in<Children>)> {
 public:
  using map_node::shaped_node::operator=;
  using value_type = result_of<Op, value_of<Children>...>;
  static constexpr node_traits traits = map_traits<Op, Children...>;

  template <class... Given>
  SHAPECAST_INLINE constexpr map_node(const S& shape, Op operation, Given&&... given)
      : map_node::shaped_node(shape), op(static_cast<Op&&>(operation)), children(SHAPECAST_FWD(given)...) {
    if constexpr (traits.traced) copy_small_tensors(*this);
  }

  [[no_unique_address]] Op op;
  boost::hana::basic_tuple<Children...> children;
};

template <class Node>
inline constexpr bool is_map_node = false;
template <class S, class Op, class... Children>
inline constexpr bool is_map_node<map_node<S, Op, Children...>> = true;
template <class S, class Op, class... Children>
inline constexpr int maps_in<map_node<S, Op, Children...>> = (1 + ... + maps_in<Children>);

template <class S, class Op, class... Given>
SHAPECAST_INLINE constexpr auto make_map(const S& shape, Op op, Given&&... given) {
  return map_node<S, Op, std::remove_cvref_t<Given>...>(shape, static_cast<Op&&>(op), SHAPECAST_FWD(given)...);
}

template <role Role>
struct copy_op {
  static constexpr cost weight = cost::free;
  static constexpr role plays = Role;
  template <class V>
  SHAPECAST_INLINE static constexpr V apply(const V& x) {
    return x;
  }
};
/// Gives an operand another shape type for the same extents.
using retype_op = copy_op<role::other>;
/// Gives an operand a shape that it broadcasts to.
using stretch_op = copy_op<role::stretch>;

/// Marks an operand that refuses to broadcast.
struct exact_op : retype_op {};
template <class Node>
inline constexpr bool is_exact = false;
template <class S, class Child>
inline constexpr bool is_exact<map_node<S, exact_op, Child>> = true;

template <class To>
struct cast_op {
  static constexpr cost weight = cost::cheap;

  template <class V>
  requires simd::packable<To> && simd::packable<simd::scalar_of<V>> SHAPECAST_INLINE static constexpr auto apply(V x) {
    return simd::convert<To>(x);
  }
  template <simd::pack_type V>
  requires(simd::pack_element<To> && (simd::packable_complex<To> || simd::complex_value<V>))
      SHAPECAST_INLINE static simd::like<To, V> apply(const V& x) {
    return simd::convert<To>(x);
  }
  template <class T>
  requires(!simd::pack_type<T> && !(simd::packable<To> && simd::packable<T>)&&(std::is_constructible_v<To, const T&> ||
                                                                               (number<T> && number<To>)))
      SHAPECAST_INLINE static constexpr To apply(const T& x) {
    if constexpr (complex_number<T> && kind_of<To> <= kind::floating && !std::is_same_v<To, bool>) {
      return apply(x.real());  // as NumPy does
    } else if constexpr (std::is_floating_point_v<T> && integer<To>) {
      // A long double may have more digits than a double, so only what does not fit goes through one.
      const bool is_in_range = x > static_cast<T>(std::numeric_limits<To>::min()) - 1 &&
                               x < static_cast<T>(std::numeric_limits<To>::max()) + 1;
      return is_in_range ? static_cast<To>(x) : simd::convert<To>(static_cast<double>(x));
    } else {
      return scalar_cast<To>(x);
    }
  }
};

/// An operand as a node whose elements are To. A scalar is converted now, and an integer one must fit.
template <class To, class E>
SHAPECAST_INLINE constexpr decltype(auto) capture_as(E&& operand) {
  if constexpr (!expression<E>) {
    return scalar_node<To>(scalar_cast<To>(operand));
  } else if constexpr (std::is_same_v<To, value_of<E>>) {
    return capture(SHAPECAST_FWD(operand));
  } else {
    const shape_of<E> shape = operand.shape();
    return make_map(shape, cast_op<To>{}, capture(SHAPECAST_FWD(operand)));
  }
}

}  // namespace shapecast::detail
