// The tensor that owns its elements.
#pragma once

#include "shapecast/memory/allocator.hpp"
#include "shapecast/memory/storage.hpp"
#include "shapecast/tensor/braces.hpp"
#include "shapecast/tensor/view.hpp"

namespace shapecast {

/// Asks a constructor to leave plain numbers unset.
inline constexpr struct uninitialized_t { explicit uninitialized_t() = default; } uninitialized{};

template <class A, class T>
concept allocator_for = std::is_same_v<typename A::value_type, T>;

namespace detail {

/// The first reason why a tensor of T and S cannot take the shape and values of E, if any.
template <class E, class T, class S>
using take_check =
    first_mistake<std::conditional_t<expression<E>, assignment_check<operand_shape_t<E>, S, stretch::neither>, S>,
                  host_check<E>, cast_check<E, T>>;

template <class E, class T, class S>
concept assignable_to = operand_for<E, T> && accepted<take_check<E, T, S>>;

/// Whether clang's error for a deleted constructor would be too long to read: it prints E three times.
template <class E>
constexpr bool is_long_for_clang() {
#ifdef __clang__
  return sizeof(__PRETTY_FUNCTION__) > (__clang_major__ < 20 ? 450 : 280);  // later ones also spell out aliases
#else
  return false;
#endif
}

template <class E, class T, class S, bool Long>
concept unassignable_to = expression<E> && refused<take_check<E, T, S>> && is_long_for_clang<E>()
== Long;

}  // namespace detail

/// The constructors from rows of type `T[N] inner`. A static first extent is counted as a number of arguments.
#define SHAPECAST_FROM_ROWS(head, inner)                                                                     \
  template <std::size_t N SHAPECAST_UNWRAP head>                                                             \
  requires detail::rows_fit<S, dyn, T[N] inner>                                                              \
  constexpr tensor(std::initializer_list<T[N] inner> rows) : tensor(detail::from_braces{}, rows) {}          \
  template <std::size_t... N SHAPECAST_UNWRAP head>                                                          \
  requires detail::rows_fit<S, sizeof...(N), T[N] inner...>                                                  \
  constexpr tensor(const T(&... rows)[N] inner) : tensor(detail::shape_of_rows<S>(rows...), uninitialized) { \
    T* out = data();                                                                                         \
    (detail::copy_braces<S::static_rank - 1>(rows, out), ...);                                               \
  }

/// Row-major elements, with value semantics.
template <element T, shape_type S = any_shape, allocator_for<T> Allocator = aligned_allocator<T>>
requires(static_shape<S> || !std::is_same_v<Allocator, in_object<T>>) class tensor
    : public detail::expression_base<tensor<T, S, Allocator>, S, detail::scalar_if<T, S::static_rank == 0>>,
      detail::listed_storage<T, S, Allocator> {
  using storage = detail::storage<T, S, Allocator>;
  using holder = detail::listed_storage<T, S, Allocator>;
  using holder::storage_;

 public:
  using value_type = T;
  using allocator_type = Allocator;
  static constexpr bool is_contiguous = true;
  static constexpr bool is_inline = detail::is_small<T, S, Allocator>;
  static constexpr detail::node_traits traits = detail::host_leaf;

  /// Zeros if the shape is static, and otherwise empty.
  constexpr tensor() = default;
  constexpr tensor(const tensor&) = default;
  constexpr tensor(tensor&&) = default;  // NOLINT(performance-noexcept-move-constructor): as its storage's is
  constexpr tensor& operator=(const tensor&) & = default;
  constexpr tensor& operator=(tensor&&) & = default;  // NOLINT(performance-noexcept-move-constructor)

  /// Zeros.
  template <shapecast::shape_type Given>
  requires detail::accepted<detail::equality_check<Given, S>>
  constexpr explicit tensor(const Given& shape, const Allocator& allocator = Allocator())
      : holder(detail::unchecked{}, detail::shape_cast<S>(shape), detail::fill::zeros, allocator) {}

  template <shapecast::shape_type Given>
  requires detail::accepted<detail::equality_check<Given, S>> SHAPECAST_INLINE constexpr tensor(
      const Given& shape, uninitialized_t /*tag*/, const Allocator& allocator = Allocator())
      : holder(detail::unchecked{}, detail::shape_cast<S>(shape), detail::fill::none, allocator) {}

  /// Zeros, from the run-time extents or from all of them. Braces never mean extents.
  template <detail::integer... I>
  requires detail::gives_extents<S, I...>
  constexpr explicit tensor(I... extents) : tensor(S(extents...)) {}
  template <class Why = detail::extents_refusal<S>>
  requires detail::miscounts_extents<T, S>
  explicit tensor(detail::any_number, detail::any_number = 0, detail::any_number = 0, detail::any_number = 0,
                  SHAPECAST_REASON(Why))
      SHAPECAST_REFUSED_AS("numbers_are_not_the_extents: try full, or nested braces for values");
  template <detail::number U, class Why = detail::braces_refusal<S>>
  requires detail::takes_no_flat_list<S> tensor(std::initializer_list<U>, SHAPECAST_REASON(Why))
  SHAPECAST_REFUSED_AS("braces_do_not_fit: nest values as deep as a static rank; extents go in parentheses");
  template <class Why = std::conditional_t<ranked_shape<S>, errors::braces_do_not_fit<detail::show<S>>,
                                           detail::braces_refusal<S>>>
  requires detail::takes_lists<T, S> tensor(std::initializer_list<detail::any_braces>, SHAPECAST_REASON(Why))
  SHAPECAST_REFUSED_AS("braces_do_not_fit: nest values evenly, as deep as a static rank; extents go in parentheses");

  /// From values in braces, nested as deep as the rank. Their lengths must match each other and the static extents.
  using holder::holder;
  template <class... U, class Why = errors::braces_do_not_fit<detail::show<S>>>
  requires detail::miscounted_values<T, S, U...> tensor(const U&...)
  = delete;
  SHAPECAST_FROM_ROWS((), )
  SHAPECAST_FROM_ROWS((, std::size_t M), [M])
  SHAPECAST_FROM_ROWS((, std::size_t M, std::size_t K), [M][K])
  // These stand outside the macro, which would lengthen the error.
  template <std::size_t... N, class Why = errors::braces_do_not_fit<detail::show<S>>>
  requires detail::rows_misfit<S, T[N]...> tensor(const T (&... rows)[N])
  = delete;
  template <std::size_t... N, std::size_t M, class Why = errors::braces_do_not_fit<detail::show<S>>>
  requires detail::rows_misfit<S, T[N][M]...> tensor(const T (&... rows)[N][M])
  = delete;
  template <std::size_t... N, std::size_t M, std::size_t K, class Why = errors::braces_do_not_fit<detail::show<S>>>
  requires detail::rows_misfit<S, T[N][M][K]...> tensor(const T (&... rows)[N][M][K])
  = delete;
  constexpr tensor(detail::uncounted_braces<T, S> values) : tensor(detail::from_braces{}, values) {}

  /// Evaluates an expression, whose static extents must equal the tensor's. A tensor of rank 0 also takes a scalar.
  template <detail::assignable_to<T, S> E>
  requires(expression<E> || S::static_rank == 0)
      SHAPECAST_INLINE constexpr tensor(const E& e, const Allocator& allocator = Allocator())
      : holder(detail::unchecked{}, shape_from(e), detail::fill::none, allocator) {
    detail::evaluate<true>(view(), detail::capture_as<T>(e));
  }
  template <detail::unassignable_to<T, S, false> E, class Why = typename detail::take_check<E, T, S>::why>
  tensor(const E&, SHAPECAST_REASON(Why)) SHAPECAST_REFUSED;
#ifdef __clang__
  template <detail::unassignable_to<T, S, true> E>
  requires(!detail::is_map_node<E>) tensor(const E&)
  SHAPECAST_REFUSED_AS("cannot_assign: shapes or element types differ; assign with = to see how");
  template <int Maps>
  tensor(const detail::brief_name<Maps>&)
      SHAPECAST_REFUSED_AS("cannot_assign: shapes or element types differ; assign with = to see how");
#endif
  template <shapecast::shape_type Given, class Why = typename detail::equality_check<Given, S>::why>
  requires detail::refused<detail::equality_check<Given, S>>  // or Why is deduced from a memory resource's address
  explicit tensor(const Given&, SHAPECAST_REASON(Why)) SHAPECAST_REFUSED;

  template <detail::number_container C, class Why = errors::a_container_is_no_tensor_try_view>
  requires(!std::is_convertible_v<C, T>) explicit tensor(const C&, SHAPECAST_REASON(Why))
      SHAPECAST_REFUSED_AS("a_container_is_no_tensor_try_view");

  /// Takes the shape and values of an expression. A scalar fills, and keeps the shape.
  template <detail::assignable_to<T, S> E>
  SHAPECAST_INLINE constexpr tensor& operator=(const E& e) & {
    if constexpr (is_inline) {
      shape_from(e);
      detail::evaluate(view(), detail::capture_as<T>(e));
    } else if constexpr (!static_shape<S> &&
                         !detail::has_one_loop<tensor_view<T, S>,
                                               std::remove_cvref_t<decltype(detail::capture_as<T>(e))>>) {
      if constexpr (expression<E>) {
        take(e.shape(), detail::erase_node(detail::capture_as<T>(e)));
      } else {
        take(shape(), detail::erase_node(detail::capture_as<T>(e)));
      }
    } else {
      const S shape = expression<E> || static_shape<S> ? shape_from(e) : this->shape();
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
  error<typename detail::take_check<E, T, S>::why> operator=(const E& e) &;
  template <detail::number_container C>
  requires detail::number<T> error<errors::a_container_is_no_tensor_try_view>
  operator=(const C&) &;
  template <detail::operand_for<T> E>
  error<errors::write_to_a_temporary_would_be_lost_try_masked_assign> operator=(const E& e) &&;

  SHAPECAST_INLINE constexpr const S& shape() const { return storage_.shape(); }
  constexpr auto strides() const { return detail::row_major_strides(shape().extents()); }
  constexpr Allocator get_allocator() const { return storage_.allocator(); }

  SHAPECAST_INLINE constexpr T* data() { return storage_.data(); }
  SHAPECAST_INLINE constexpr const T* data() const { return storage_.data(); }
  constexpr T* begin() { return data(); }
  constexpr T* end() { return data() + this->size(); }
  constexpr const T* begin() const { return data(); }
  constexpr const T* end() const { return data() + this->size(); }

  /// A view of all the elements.
  SHAPECAST_INLINE constexpr tensor_view<T, S> view() & SHAPECAST_LIFETIMEBOUND {
    return {detail::unchecked{}, data(), shape(), storage_.watch_elements()};
  }
  SHAPECAST_INLINE constexpr tensor_view<const T, S> view() const& SHAPECAST_LIFETIMEBOUND {
    return {detail::unchecked{}, data(), shape(), storage_.watch_elements()};
  }
  error<errors::view_of_a_temporary_would_dangle> view() const&&;

 private:
  friend typename tensor::expression_base;
  friend constexpr detail::lifetime_watch watch_elements(const tensor& t) { return t.storage_.watch_elements(); }
  friend detail::lifetime_watch watch_object(const tensor& t) { return t.storage_.watch_object(); }

  template <class List>
  constexpr tensor(detail::from_braces /*tag*/, const List& values)
      : tensor(detail::shape_of_braces<S>(values), uninitialized) {
    T* out = data();
    detail::copy_braces<S::static_rank>(values, out);
  }

  SHAPECAST_INLINE constexpr T& read(const index_t* index, int count) {
    return data()[detail::offset_in(*this, index, count)];
  }
  SHAPECAST_INLINE constexpr const T& read(const index_t* index, int count) const {
    return data()[detail::offset_in(*this, index, count)];
  }

  template <class... I>
  SHAPECAST_ACCESSOR constexpr T& read_at(I... i) {
    return storage_.data()[storage_.shape().position_of(i...)];
  }
  template <class... I>
  SHAPECAST_ACCESSOR constexpr const T& read_at(I... i) const {
    return storage_.data()[storage_.shape().position_of(i...)];
  }

  /// Assignment, compiled once for each type of shape rather than for each expression.
  template <class From, class Erased>
  SHAPECAST_NOINLINE void take(const From& from, const Erased& node) {
    if constexpr (!std::is_same_v<From, S>) {
      take(detail::shape_cast<S>(from, "cannot assign", "to"), node);
    } else {
      const bool fits = storage_.can_hold(from);
      detail::replacement<storage> fresh;
      const auto& extents = from.extents();
      detail::run_erased({node, extents.data(), from.rank(), fits ? data() : fresh.make(from, storage_.allocator()),
                          extents.data(), nullptr, from.rank()},
                         nullptr);
      fits ? storage_.relabel(from) : fresh.give_to(storage_);
    }
  }

  /// The shape that an operand gives a tensor. A scalar gives only the static extents.
  template <class E>
  SHAPECAST_INLINE static constexpr S shape_from([[maybe_unused]] const E& e) {
    if constexpr (expression<E>) {
      return detail::shape_cast<S>(e.shape(), "cannot assign", "to");
    } else {
      return S();
    }
  }
};
#undef SHAPECAST_FROM_ROWS

template <expression E>
tensor(const E&) -> tensor<value_of<E>, shape_of<E>>;
template <detail::number T>
tensor(std::initializer_list<T>) -> tensor<T, shape<dyn>>;
template <detail::number T, std::size_t N>
tensor(std::initializer_list<T[N]>) -> tensor<T, shape<dyn, index_t{N}>>;

inline namespace SHAPECAST_ISA {

/// Evaluates an expression into a new tensor.
template <expression E>
SHAPECAST_INLINE constexpr auto eval(E&& e)
    -> std::enable_if_t<!detail::traced<E> && !detail::on_device<E>, tensor<value_of<E>, shape_of<E>>> {
  return SHAPECAST_FWD(e);
}
template <expression E>
error<typename detail::trace_check<E>::why> eval(E&& e);

}  // namespace SHAPECAST_ISA
}  // namespace shapecast
