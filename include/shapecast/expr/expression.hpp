// What tensors, views and lazy nodes have in common.
#pragma once

#include <cassert>
#include <concepts>
#include <iterator>
#include <type_traits>

#include "shapecast/core/element.hpp"
#include "shapecast/core/mistake.hpp"
#include "shapecast/expr/habits.hpp"
#include "shapecast/expr/scalar.hpp"
#include "shapecast/shape/axes.hpp"
#include "shapecast/shape/conform.hpp"
#include "shapecast/shape/strides.hpp"

namespace shapecast {
namespace detail {
struct expression_tag {};

/// The functions whose names <cmath> or <complex> also has. Argument-dependent lookup finds them for an expression,
/// but not for a float16, whose `sqrt` must stay the standard one.
namespace cmath {
template <class Derived>
struct function_lookup {};
}  // namespace cmath
}  // namespace detail

using namespace detail::cmath;

/// A base that lets argument-dependent lookup find the operators from any node.
template <class Derived>
struct operator_lookup : detail::cmath::function_lookup<Derived> {};

/// A tensor, a view or a lazy expression.
template <class E>
concept expression = requires {
  typename std::remove_cvref_t<E>::is_shapecast_expression;
  typename std::remove_cvref_t<E>::value_type;
};

template <expression E>
using shape_of = typename std::remove_cvref_t<E>::shape_type;
template <expression E>
using value_of = typename std::remove_cvref_t<E>::value_type;

/// An expression whose elements lie in memory: a tensor or a view.
template <class E>
concept stored_expression = expression<E> && requires {
  std::remove_cvref_t<E>::is_contiguous;
};

/// The price of an operation. The evaluator hoists all but cheap ones out of loops that would repeat them.
enum class cost { free = 0, cheap = 1, division = 16, transcendental = 64 };

namespace detail {

/// An expression whose type says that its elements lie row-major.
template <class E>
concept known_contiguous = E::is_contiguous;

template <class E>
struct find_strides_of : std::conditional_t<E::is_contiguous, row_major<shape_of<E>>, std::type_identity<any_strides>> {
};
template <class E>
requires requires { typename E::static_strides; }
struct find_strides_of<E> : std::type_identity<typename E::static_strides> {};

/// What the type of a stored expression knows of its strides.
template <stored_expression E>
using strides_of = typename find_strides_of<std::remove_cvref_t<E>>::type;

/// A vector, an array or a span of numbers, which is no operand until it is viewed.
template <class C, class Plain = std::remove_cvref_t<C>>
concept number_container = std::is_class_v<Plain> && !expression<C> && number<typename Plain::value_type> && !requires {
  typename Plain::traits_type;
}
&&std::ranges::contiguous_range<Plain>;

inline constexpr index_t unbounded_work = index_t{1} << 30;

/// What the evaluator needs to know about a whole tree.
struct node_traits {
  index_t work = 0;         // scalar operations to compute one element from scratch, or unbounded_work
  int weight = 0;           // the costliest operation that fuses into one kernel with the root
  bool direct = true;       // one element takes no loop
  bool observable = false;  // it calls a user's function, so repeats would show
  bool traced = false;      // a gradient flows through it
  bool on_host = false;     // some leaf lies in the host's memory
  bool on_device = false;   // some leaf lies in a GPU's memory

  friend constexpr node_traits operator|(const node_traits& a, const node_traits& b) {
    return {smaller(a.work + b.work, unbounded_work),
            a.weight > b.weight ? a.weight : b.weight,
            a.direct && b.direct,
            a.observable || b.observable,
            a.traced || b.traced,
            a.on_host || b.on_host,
            a.on_device || b.on_device};
  }

  constexpr node_traits with_trace(bool flows) const {
    return {work, weight, direct, observable, flows, on_host, on_device};
  }
  /// Whether the host can read an element, and loses no gradient by that.
  constexpr bool is_readable() const { return !traced && !on_device; }
  constexpr node_traits traced_if(bool passes) const { return with_trace(traced && passes); }

  /// For a node each of whose elements reads `times` (maybe dyn) elements of this tree, in a kernel of its own.
  constexpr node_traits looped(index_t times) const {
    const bool bounded = times != dyn && times < unbounded_work;
    return {bounded ? smaller((work + 1) * larger(times, 1), unbounded_work) : unbounded_work,
            0,
            false,
            observable,
            traced,
            on_host,
            on_device};
  }
};

inline constexpr node_traits host_leaf{.on_host = true};
inline constexpr node_traits device_leaf{.on_device = true};

/// An expression that only a GPU can evaluate. cuda/ defines the functions `..._on_device` that it is handed to.
template <class E>
concept on_device = requires {
  requires std::remove_cvref_t<E>::traits.on_device;
};

/// A tensor or a view in a GPU's memory. It is no stored_expression, as the host cannot read it.
template <class E>
concept device_memory = requires {
  typename std::remove_cvref_t<E>::device_strides;
};

template <class E>
concept on_host = requires {
  requires std::remove_cvref_t<E>::traits.on_host;
};

template <class S>
constexpr auto item_check() {
  if constexpr (ranked_shape<S>) {
    constexpr bool possible = [] {
      for (const index_t extent : S::static_extents) {
        if (extent != 1 && extent != dyn) return false;
      }
      return true;
    }();
    return std::conditional_t<possible, S, mistake<item_needs_one_element<show<S>>>>{};
  } else {
    return S{};
  }
}

template <class S, int Count>
concept indexable_by = S::static_rank == Count || (!ranked_shape<S> && Count <= max_rank);

template <class E, class S, int Count>
concept readable_by = indexable_by<S, Count> && !on_device<E>;

template <class E, class S, int Count>
struct index_refusal : std::conditional<on_device<E>, host_cannot_read_device_elements_try_to_host,
                                        wrong_number_of_indices<Count, show<S>>> {};

/// An operation or reducer through which no gradient flows.
template <class Op>
concept stops_gradient = requires {
  requires Op::stops_gradient;
};

/// Guards the ways to read elements that cannot return a `mistake`.
template <class Node>
constexpr void refuse_traced() {
  static_assert(!Node::traits.traced,
                "reading these elements would lose their gradient: keep them lazy, or use stop_gradient");
  static_assert(!Node::traits.on_device, "the host cannot read device elements: use cuda::to_host, or item()");
}

template <class Node>
class node_iterator;

/// The members `e[i]` and `e(specs...)` for one kind of reference to e. ops/slice.hpp defines `subscripted` and
/// `called_with`.
#define SHAPECAST_SUBSCRIPTS(qualifier)                                                        \
  template <class I>                                                                           \
  SHAPECAST_INLINE constexpr auto operator[](const I& i)                                       \
      qualifier->if_accepted<decltype(subscripted(std::declval<Derived qualifier>(), i))> {    \
    return subscripted(static_cast<Derived qualifier>(*this), i);                              \
  }                                                                                            \
  template <class... I>                                                                        \
  requires(!std::integral<I> || ...) SHAPECAST_INLINE constexpr auto operator()(const I&... i) \
      qualifier->if_accepted<decltype(called_with(std::declval<Derived qualifier>(), i...))> { \
    return called_with(static_cast<Derived qualifier>(*this), i...);                           \
  }

/// The members of every expression. A stored one returns references from `read`; lazy ones are evaluated.
/// Scalar is a `scalar_if`.
template <class Derived, class S, class Scalar = void>
class expression_base : operator_lookup<Derived>,
                        public conversion_base<Derived, Scalar>,
                        public foreign_members<Derived> {
 public:
  using is_shapecast_expression = expression_tag;
  using shape_type = S;

  constexpr int rank() const { return self().shape().rank(); }
  constexpr index_t size() const { return self().shape().size(); }
  constexpr index_t nbytes() const { return size() * index_t{sizeof(typename Derived::value_type)}; }

  constexpr index_t extent(index_t axis) const { return self().shape()[axis]; }
  template <axis_name Name>
  requires(position_in<S, Name> >= 0) constexpr index_t extent() const {
    return self().shape().extents()[position_in<S, Name>];
  }
  template <axis_name Name>
  requires(position_in<S, Name> < 0) error<no_axis_named<Name, show<S>>> extent()
  const;

  /// One element. Only an assertion checks the bounds. A temporary tensor is read-only, as a write to it would be lost.
  template <std::integral... I>
  requires readable_by<Derived, S, sizeof...(I)> SHAPECAST_ACCESSOR constexpr decltype(auto) operator()(I... i) const& {
    return static_cast<const Derived&>(*this).read_at(static_cast<index_t>(i)...);
  }
  template <std::integral... I>
  requires readable_by<Derived, S, sizeof...(I)> SHAPECAST_ACCESSOR constexpr decltype(auto) operator()(I... i) & {
    return static_cast<Derived&>(*this).read_at(static_cast<index_t>(i)...);
  }

  /// One element. Negative indices count from the end, and bad ones throw std::out_of_range.
  template <std::integral... I>
  requires readable_by<Derived, S, sizeof...(I)>
  constexpr decltype(auto) at(I... i) const& { return self().read(checked(i...).data(), sizeof...(I)); }
  template <std::integral... I>
  requires readable_by<Derived, S, sizeof...(I)>
  constexpr decltype(auto) at(I... i) & { return self().read(checked(i...).data(), sizeof...(I)); }

  template <std::integral... I>
  requires(!readable_by<Derived, S, sizeof...(I)>) error<typename index_refusal<Derived, S, sizeof...(I)>::type>
  operator()(I...) const&;
  template <std::integral... I>
  requires(!readable_by<Derived, S, sizeof...(I)>) error<typename index_refusal<Derived, S, sizeof...(I)>::type> at(
      I...)
  const&;

  /// `slice`, or the element where the types show that one is meant.
  SHAPECAST_SUBSCRIPTS(&)
  SHAPECAST_SUBSCRIPTS(const&)
  SHAPECAST_SUBSCRIPTS(&&)
  template <class I>
  auto operator[](const I& i) const& -> error<typename decltype(subscripted(std::declval<const Derived&>(), i))::why>;
  template <class... I>
  requires(!std::integral<I> || ...) auto operator()(
      const I&... i) const& -> error<typename decltype(called_with(std::declval<const Derived&>(), i...))::why>;

  /// The only element.
  template <class Own = S>
  requires accepted<decltype(item_check<Own>())> SHAPECAST_INLINE constexpr auto item() const {
    if (S::static_size != 1 && size() != 1)
      fail<shape_error>("item() needs one element, but the shape is ", shape_text(shown(self().shape())));
    check_alive();
    if constexpr (Derived::traits.on_device) {
      return item_on_device(self());
    } else {
      return self().read(index_array<rank_bound<S>>(rank()).data(), rank());
    }
  }
  template <class Own = S>
  error<typename decltype(item_check<Own>())::why> item() const;

  // Stored expressions hide the members from here on.

  template <class E>
  error<destination_is_a_lazy_expression_try_eval> operator=(const E&);

  /// Iterates over the elements in row-major order.
  constexpr auto begin() const {
    refuse_traced<Derived>();
    return node_iterator<Derived>(self());
  }
  constexpr auto end() const { return node_iterator<Derived>(self(), size()); }

  SHAPECAST_INLINE constexpr auto read(const index_t* index, int count) const {
    refuse_traced<Derived>();
    return read_element(self(), index, count);
  }

  template <class... I>
  SHAPECAST_INLINE constexpr decltype(auto) read_at(I... i) const {
    self().shape().position_of(i...);  // for its checks
    const index_t index[] = {i..., 0};
    return self().read(index, sizeof...(I));
  }

 private:
  constexpr const Derived& self() const { return static_cast<const Derived&>(*this); }
  constexpr Derived& self() { return static_cast<Derived&>(*this); }

  /// A view reads its elements as a pointer does, and checks only in `data()` that they exist.
  SHAPECAST_INLINE constexpr void check_alive() const {
    if constexpr (stored_expression<Derived>) self().data();
  }

  SHAPECAST_INLINE constexpr void check_count([[maybe_unused]] int count) const {
    if constexpr (!ranked_shape<S>) {
      if (rank() != count) fail<std::out_of_range>(count, " indices for shape ", shape_text(shown(self().shape())));
    }
  }

  template <class... I>
  constexpr auto checked(I... i) const {
    constexpr int count = sizeof...(I);
    check_count(count);
    check_alive();
    const index_t given[] = {index_from(+i)..., 0};
    const auto& extents = self().shape().extents();
    index_array<count> index(count);
    for (int axis = 0; axis < count; ++axis) index[axis] = checked_index(given[axis], extents[axis], axis);
    return index;
  }
};
#undef SHAPECAST_SUBSCRIPTS

/// The base of a node that keeps its own shape.
template <class Derived, class S, class Scalar = void>
class shaped_node : public expression_base<Derived, S, Scalar> {
 public:
  using shaped_node::expression_base::operator=;
  SHAPECAST_INLINE constexpr explicit shaped_node(const S& shape) : shape_(shape) {}
  SHAPECAST_INLINE constexpr const S& shape() const { return shape_; }

 private:
  [[no_unique_address]] S shape_;
};

}  // namespace detail
}  // namespace shapecast
