// The way from a reducer to a function over any axes.
#pragma once

#include "shapecast/cpu/source/reduce.hpp"
#include "shapecast/ops/elementwise.hpp"

namespace shapecast {

/// Asks a reduction to keep each reduced axis, with extent 1.
inline constexpr struct keepdims_t { explicit keepdims_t() = default; } keepdims{};

/// The "delta degrees of freedom" of `var` and `stddev`, which divide by the count less this.
struct ddof {
  constexpr explicit ddof(double given) : value(given) {}
  double value;
};

/// What may follow a reduction's operand: run-time axes, `keepdims` and `ddof`.
template <class T>
concept reduction_option =
    std::is_same_v<T, axes> || detail::integer<T> || std::is_same_v<T, keepdims_t> || std::is_same_v<T, ddof>;

/// The defaults of a reducer: it accumulates in the element type, and its total is its result.
struct basic_reducer : detail::plain_finish {
  template <class T>
  using accumulator = T;
};

/// A class like basic_reducer that also has `identity<A>()`, `step(so_far, x)` and `merge(a, b)`.
template <class R, class T>
concept reducer_for = requires(const typename R::template accumulator<T>& a) {
  R::template identity<typename R::template accumulator<T>>();
  R::step(a, a);
  R::merge(a, a);
};

namespace detail {

/// The axes in the options, if there are any, and otherwise those given as template arguments.
template <class Given>
constexpr Given axes_among(const Given& given) {
  return given;
}
template <class Given, class Option, class... More>
SHAPECAST_INLINE constexpr auto axes_among([[maybe_unused]] const Given& given, [[maybe_unused]] const Option& option,
                                           const More&... more) {
  if constexpr (!std::is_same_v<Option, axes> && !std::is_integral_v<Option>) {
    return axes_among(given, more...);
  } else if constexpr (!std::is_same_v<Given, every_axis>) {
    return mistake<axes_given_in_two_ways>{};
  } else if constexpr (std::is_integral_v<Option>) {
    return axes_among(counted<1>{{to_index(option)}}, more...);
  } else {
    return axes_among(option, more...);
  }
}

template <int Extra = 0, class S, class Why>
constexpr mistake<Why> resolve(const S& /*shape*/, mistake<Why> refusal) {
  return refusal;
}

template <class S>
[[noreturn]] SHAPECAST_COLD void fail_nothing(S shape) {
  fail<shape_error>("cannot take the least or greatest of nothing, in shape ", shape_text(shown(shape)));
}

template <class S, class Chosen>
SHAPECAST_INLINE constexpr void refuse_nothing(const S& shape, const Chosen& chosen) {
  if (shape.size() == 0 && span_of(S(shape), chosen) == 0) fail_nothing(shape);
}

/// A reducer with `static constexpr bool needs_elements = true` refuses an empty set.
template <class Reducer>
concept needs_elements = requires {
  requires Reducer::needs_elements;
};

template <bool Keep, class Reducer, class Chosen, class E>
SHAPECAST_INLINE constexpr auto reduce_over([[maybe_unused]] const Reducer& reducer,
                                            [[maybe_unused]] const Chosen& chosen, [[maybe_unused]] E&& e) {
  using T = value_of<E>;
  if constexpr (!reducer_for<Reducer, T>) {
    return mistake<operation_not_defined_for<Reducer, T>>{};
  } else if constexpr (needs_elements<Reducer> && static_span<shape_of<E>, Chosen> == 0) {
    return mistake<cannot_reduce_nothing_without_identity<show<shape_of<E>>>>{};
  } else if constexpr (promotes_silently<typename Reducer::template accumulator<T>, T>) {
    return mistake<silent_promotion_to_double<Reducer, T, try_astype>>{};
  } else {
    using A = typename Reducer::template accumulator<T>;
    if constexpr (needs_elements<Reducer> && static_span<shape_of<E>, Chosen> == dyn) refuse_nothing(e.shape(), chosen);
    auto shape = reduced_shape<Keep>(e.shape(), chosen);
    using child = std::remove_cvref_t<decltype(capture_as<A>(SHAPECAST_FWD(e)))>;
    using over = std::conditional_t<Keep && std::is_same_v<Chosen, whole_axes>, chosen_axes<unknown_count>, Chosen>;
    return reduce_node<decltype(shape), Reducer, over, static_span<shape_of<E>, Chosen>, child>(
        shape, reducer, chosen, capture_as<A>(SHAPECAST_FWD(e)));
  }
}

/// Sorts out a reduction's arguments, and returns `Formula::build<Keep>(axes, e, options...)`.
template <class Formula, class Given, expression E, class... Options>
SHAPECAST_INLINE constexpr auto reduce_with([[maybe_unused]] const Given& given, [[maybe_unused]] E&& e,
                                            [[maybe_unused]] const Options&... options) {
  using asked = decltype(axes_among(given, options...));
  using chosen = decltype(resolve(e.shape(), std::declval<const asked&>()));
  constexpr bool keep = (std::is_same_v<Options, keepdims_t> || ...);
  if constexpr (refused<chosen>) {
    return chosen{};
  } else if constexpr (half_float<value_of<E>>) {
    return through_float(SHAPECAST_FWD(e),
                         [&](auto&& x) { return reduce_with<Formula>(given, SHAPECAST_FWD(x), options...); });
  } else if constexpr (requires { requires Formula::takes_ddof; }) {
    double delta = 0;
    (
        [&] {
          if constexpr (std::is_same_v<Options, ddof>) delta = options.value;
        }(),
        ...);
    return Formula::template build<keep>(resolve(e.shape(), axes_among(given, options...)), SHAPECAST_FWD(e), delta);
  } else if constexpr ((std::is_same_v<Options, ddof> || ...)) {
    return mistake<only_var_and_stddev_take_ddof>{};
  } else {
    return Formula::template build<keep>(resolve(e.shape(), axes_among(given, options...)), SHAPECAST_FWD(e));
  }
}

template <int Count>
constexpr counted<Count> listed_axes(const listed_extent (&numbers)[Count]) {
  counted<Count> made{};
  for (int i = 0; i < Count; ++i) made.numbers[i] = numbers[i].value;
  return made;
}

/// Why the arguments are not those of a reduction, where that is a known habit.
template <class E, class... Options>
constexpr auto find_reduction_refusal() {
  if constexpr (number_container<E> && (reduction_option<Options> && ...)) {
    return mistake<a_container_is_no_tensor_try_view>{};
  } else if constexpr (expression<E> && (std::is_same_v<Options, bool> || ...)) {
    return mistake<an_option_is_no_bool_try_keepdims>{};
  } else if constexpr ((expression<Options> || ...) || (expression<E> && (std::is_floating_point_v<Options> || ...))) {
    return mistake<a_reduction_takes_one_operand_try_maximum_or_minimum>{};
  }
}
template <class E, class... Options>
using reduction_refusal = typename decltype(find_reduction_refusal<E, Options...>())::why;

/// The formula that is just one reducer.
template <class Reducer>
struct plain_reduction {
  template <bool Keep, class Chosen, class E>
  SHAPECAST_INLINE static constexpr auto build(const Chosen& chosen, E&& e) {
    return reduce_over<Keep>(Reducer{}, chosen, SHAPECAST_FWD(e));
  }
};

}  // namespace detail

/// Declares `name<Axis...>(e, options...)` and `name<Name...>(e, options...)`. No axes means all of them.
#define SHAPECAST_REDUCTION(name, ...)                                                                                \
  SHAPECAST_LAZY((index_t... Axis, expression E, reduction_option... Options), name, E, e,                            \
                 (, const Options&... options),                                                                       \
                 detail::reduce_with<__VA_ARGS__>(detail::numbered_or_all<Axis...>{}, SHAPECAST_FWD(e), options...)); \
  SHAPECAST_LAZY((expression E, int Count, reduction_option... Options), name, E, e,                                  \
                 (, const detail::listed_extent(&numbers)[Count], const Options&... options),                         \
                 detail::reduce_with<__VA_ARGS__>(detail::listed_axes(numbers), SHAPECAST_FWD(e), options...));       \
  template <index_t... Axis, class E, class... Options>                                                               \
  error<detail::reduction_refusal<E, Options...>> name(const E&, const Options&...);                                  \
  SHAPECAST_LAZY((axis_name Name, axis_name... More, expression E, reduction_option... Options), name, E, e,          \
                 (, const Options&... options),                                                                       \
                 detail::reduce_with<__VA_ARGS__>(detail::by_name<Name, More...>{}, SHAPECAST_FWD(e), options...))

/// A class that could be a reducer. Whether it takes an operand is checked with reducer_for.
template <class R>
concept reducer = std::default_initializable<R> && std::is_trivially_copyable_v<R> && !axis_name<R>;

/// Reduces with your own reducer: `reduce<Reducer, Axis...>(e, options...)`.
SHAPECAST_LAZY((reducer Reducer, index_t... Axis, expression E, reduction_option... Options), reduce, E, e,
               (, const Options&... options),
               detail::reduce_with<detail::plain_reduction<Reducer>>(detail::numbered_or_all<Axis...>{},
                                                                     SHAPECAST_FWD(e), options...));
SHAPECAST_LAZY((reducer Reducer, axis_name Name, axis_name... More, expression E, reduction_option... Options), reduce,
               E, e, (, const Options&... options),
               detail::reduce_with<detail::plain_reduction<Reducer>>(detail::by_name<Name, More...>{}, SHAPECAST_FWD(e),
                                                                     options...));

}  // namespace shapecast
