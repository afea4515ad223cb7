// The tensor that owns its elements.
#pragma once

#include <initializer_list>

#include "shapecast/memory/allocator.hpp"
#include "shapecast/memory/storage.hpp"
#include "shapecast/tensor/view.hpp"

namespace shapecast {

/// Asks a constructor to leave plain numbers unset.
inline constexpr struct uninitialized_t { explicit uninitialized_t() = default; } uninitialized{};

template <class A, class T>
concept allocator_for = std::is_same_v<typename A::value_type, T>;

namespace detail {

struct no_braced_values {
  explicit no_braced_values(void*) = delete;
};

template <class T, int Rank>
struct braces {
  using type = std::initializer_list<typename braces<T, Rank - 1>::type>;
};
template <class T>
struct braces<T, 0> {
  using type = T;
};

/// Nested braces for a static rank above 0.
template <class T, int Rank>
using braced = std::conditional_t<(Rank > 0), typename braces<T, (Rank > 0 ? Rank : 0)>::type, no_braced_values>;

/// The shape of nested braces, which must all be as long as their first siblings.
template <int Depth, int Rank, class List>
constexpr void measure_braces(const List& list, index_t* extents) {
  const auto length = static_cast<index_t>(list.size());
  if (extents[Depth] != dyn && extents[Depth] != length) {
    fail<shape_error>("braces on axis ", Depth, " hold ", length, " values, where ", extents[Depth], " are needed");
  }
  extents[Depth] = length;
  if constexpr (Depth + 1 < Rank) {
    for (const auto& inner : list) measure_braces<Depth + 1, Rank>(inner, extents);
  }
}

template <class S, class List>
constexpr S shape_of_braces(const List& list) {
  index_t extents[max_rank] = {};
  for (int axis = 0; axis < S::static_rank; ++axis) extents[axis] = S::static_extents[axis];
  measure_braces<0, S::static_rank>(list, extents);
  for (index_t& extent : extents) extent = larger(extent, 0);
  return S(unchecked{}, extents, S::static_rank);
}

template <int Rank, class List, class T>
constexpr void copy_braces(const List& list, T*& out) {
  if constexpr (Rank == 0) {
    *out++ = list;
  } else {
    for (const auto& inner : list) copy_braces<Rank - 1>(inner, out);
  }
}

/// The first reason why a tensor of T and S cannot take the shape and values of E, if any.
template <class E, class T, class S>
using take_check =
    first_mistake<std::conditional_t<expression<E>, assignment_check<operand_shape_t<E>, S, stretch::neither>, S>,
                  cast_check<E, T>>;

template <class E, class T, class S>
concept assignable_to = operand_for<E, T> && accepted<take_check<E, T, S>>;

/// Whether clang's error for a deleted constructor would be too long to read: it prints E three times.
template <class E>
constexpr bool is_long_for_clang() {
#ifdef __clang__
  return sizeof(__PRETTY_FUNCTION__) > 450;
#else
  return false;
#endif
}

template <class E, class T, class S, bool Long>
concept unassignable_to = expression<E> && refused<take_check<E, T, S>> && is_long_for_clang<E>()
== Long;

}  // namespace detail

/// Row-major elements, with value semantics.
template <element T, shape_type S = any_shape, allocator_for<T> Allocator = aligned_allocator<T>>
class tensor : public detail::expression_base<tensor<T, S, Allocator>, S> {
  using storage = detail::storage<T, S, Allocator>;

 public:
  using value_type = T;
  using allocator_type = Allocator;
  static constexpr bool is_contiguous = true;
  static constexpr bool is_inline = detail::is_small<T, S>;
  static constexpr detail::node_traits traits{};

  /// Zeros if the shape is static, and otherwise empty.
  constexpr tensor() = default;

  /// Zeros.
  template <shapecast::shape_type Given>
  requires detail::accepted<detail::equality_check<Given, S>>
  constexpr explicit tensor(const Given& shape, const Allocator& allocator = Allocator())
      : storage_(detail::shape_cast<S>(shape), detail::fill::zeros, allocator) {}

  template <shapecast::shape_type Given>
  requires detail::accepted<detail::equality_check<Given, S>> SHAPECAST_INLINE constexpr tensor(
      const Given& shape, uninitialized_t /*tag*/, const Allocator& allocator = Allocator())
      : storage_(detail::shape_cast<S>(shape), detail::fill::none, allocator) {}

  /// From nested braces. Throws shape_error unless their lengths match each other and the static extents.
  constexpr tensor(detail::braced<T, S::static_rank> values)
      : tensor(detail::shape_of_braces<S>(values), uninitialized) {
    T* out = data();
    detail::copy_braces<S::static_rank>(values, out);
  }

  /// Evaluates an expression, whose static extents must equal the tensor's. A tensor of rank 0 also takes a scalar.
  template <detail::assignable_to<T, S> E>
  requires(expression<E> || S::static_rank == 0)
      SHAPECAST_INLINE constexpr tensor(const E& e, const Allocator& allocator = Allocator())
      : storage_(shape_for(e), detail::fill::none, allocator) {
    detail::evaluate(view(), detail::capture_as<T>(e));
  }
  template <detail::unassignable_to<T, S, false> E, class Why = typename detail::take_check<E, T, S>::why>
  tensor(const E&, SHAPECAST_REASON(Why)) SHAPECAST_REFUSED;
#ifdef __clang__
  template <detail::unassignable_to<T, S, true> E>
  __attribute__((unavailable("cannot_assign: shapes or element types differ; assign with = to see how")))
  tensor(const E&);
#endif
  template <shapecast::shape_type Given, class Why = typename detail::equality_check<Given, S>::why>
  requires detail::refused<detail::equality_check<Given, S>>  // or Why is deduced from a memory resource's address
  explicit tensor(const Given&, SHAPECAST_REASON(Why)) SHAPECAST_REFUSED;

  /// Takes the shape and values of an expression. A scalar fills, and keeps the shape.
  template <detail::assignable_to<T, S> E>
  SHAPECAST_INLINE constexpr tensor& operator=(const E& e) {
    if constexpr (is_inline) {
      shape_for(e);
      detail::evaluate(view(), detail::capture_as<T>(e));
    } else if constexpr (!static_shape<S>) {
      if constexpr (expression<E>) {
        take(e.shape(), detail::as_planned<S, true>(detail::capture_as<T>(e)));
      } else {
        take(shape(), detail::as_planned<S, true>(detail::capture_as<T>(e)));
      }
    } else {
      const S shape = shape_for(e);
      // One call to the evaluator serves both cases, as its loops may be inlined.
      const bool fits = storage_.can_hold(shape);
      detail::replacement<storage> fresh;
      T* to = fits ? data() : fresh.make(shape, storage_.allocator());
      detail::evaluate(tensor_view<T, S>(detail::unchecked{}, to, shape), detail::capture_as<T>(e));
      fits ? storage_.relabel(shape) : fresh.give_to(storage_);
    }
    return *this;
  }
  template <detail::operand_for<T> E>
  error<typename detail::take_check<E, T, S>::why> operator=(const E& e);

  constexpr const S& shape() const { return storage_.shape(); }
  constexpr auto strides() const { return detail::row_major_strides(shape().extents()); }
  constexpr Allocator get_allocator() const { return storage_.allocator(); }

  constexpr T* data() { return storage_.data(); }
  constexpr const T* data() const { return storage_.data(); }
  constexpr T* begin() { return data(); }
  constexpr T* end() { return data() + this->size(); }
  constexpr const T* begin() const { return data(); }
  constexpr const T* end() const { return data() + this->size(); }

  /// A view of all the elements.
  SHAPECAST_INLINE constexpr tensor_view<T, S> view() & { return {detail::unchecked{}, data(), shape()}; }
  SHAPECAST_INLINE constexpr tensor_view<const T, S> view() const& { return {detail::unchecked{}, data(), shape()}; }
  error<view_of_a_temporary_would_dangle> view() const&&;

 private:
  friend detail::expression_base<tensor, S>;

  SHAPECAST_INLINE constexpr T& read(const index_t* index, int count) {
    return data()[detail::offset_in(*this, index, count)];
  }
  SHAPECAST_INLINE constexpr const T& read(const index_t* index, int count) const {
    return data()[detail::offset_in(*this, index, count)];
  }

  /// Assignment, compiled once for each type of shape rather than for each expression.
  template <class From, class Planned>
  SHAPECAST_NOINLINE void take(const From& from, const Planned& node) {
    if constexpr (!std::is_same_v<From, S>) {
      take(detail::shape_cast<S>(from, "cannot assign", "to"), node);
    } else if (storage_.holds(from)) {
      detail::run_planned(data(), from, nullptr, node, from);
    } else {
      take_new_shape(from, node);
    }
  }

  template <class Planned>
  SHAPECAST_NOINLINE void take_new_shape(const S& shape, const Planned& node) {
    if (storage_.can_hold(shape)) {
      detail::run_planned(tensor_view<T, S>(detail::unchecked{}, data(), shape), node, shape);
      storage_.relabel(shape);
    } else {
      storage fresh(shape, detail::fill::none, storage_.allocator());
      detail::run_planned(tensor_view<T, S>(detail::unchecked{}, fresh.data(), shape), node, shape);
      storage_ = std::move(fresh);
    }
  }

  template <class E>
  SHAPECAST_INLINE constexpr S shape_for([[maybe_unused]] const E& e) const {
    if constexpr (expression<E>) {
      return detail::shape_cast<S>(e.shape(), "cannot assign", "to");
    } else if constexpr (static_shape<S>) {
      return S();
    } else {
      return shape();
    }
  }

  storage storage_;
};

template <expression E>
tensor(const E&) -> tensor<value_of<E>, shape_of<E>>;

inline namespace SHAPECAST_ISA {

/// Evaluates an expression into a new tensor.
template <expression E>
SHAPECAST_INLINE constexpr auto eval(E&& e) -> std::enable_if_t<!detail::traced<E>, tensor<value_of<E>, shape_of<E>>> {
  return SHAPECAST_FWD(e);
}
template <expression E>
error<typename detail::trace_check<E>::why> eval(E&& e);

}  // namespace SHAPECAST_ISA
}  // namespace shapecast
