// Slicing, with Python's rules.
#pragma once

#include <string_view>
#include <tuple>

#include "shapecast/ops/view_rule.hpp"

namespace shapecast {

/// A bound that is left out, as in `2:`.
inline constexpr index_t none = PTRDIFF_MIN + 1;

namespace detail {

struct newaxis_t {};
struct ellipsis_t {};

template <index_t Start, index_t Stop, index_t Step>
struct static_range {
  static constexpr index_t start = Start, stop = Stop, step = Step;

  template <class... Args>
  error<all_is_a_slice_try_all_of> operator()(const Args&...) const;
};

struct dynamic_range {
  index_t start = dyn, stop = dyn, step = dyn;
};

/// Run-time bounds with a static step.
template <index_t Step>
struct stepped_range {
  static constexpr index_t step = Step;
  constexpr operator dynamic_range() const { return {start, stop, Step}; }

  index_t start = dyn, stop = dyn;
};

template <class T>
concept range_spec = std::is_same_v<T, dynamic_range> || std::is_same_v<T, stepped_range<T::step>> ||
    std::is_same_v<T, static_range<T::start, T::stop, T::step>>;
template <class T>
concept index_spec = (std::integral<T> && !std::is_same_v<T, bool>) || static_value<T> != dyn;

}  // namespace detail

/// `:`
inline constexpr detail::static_range<none, none, 1> all{};
/// `None`
inline constexpr detail::newaxis_t newaxis{};
/// `...`
inline constexpr detail::ellipsis_t ellipsis{};
/// An index that is checked at compile time, where the extent is static.
template <index_t N>
inline constexpr detail::known<N> index_c{};

/// `Start:Stop:Step`, which keeps a static extent static.
template <index_t Start, index_t Stop, index_t Step = 1>
constexpr detail::static_range<Start, Stop, Step == none ? 1 : Step> range() {
  return {};
}
/// `start:stop`
constexpr detail::stepped_range<1> range(index_t start, index_t stop) { return {start, stop}; }

/// `start:stop:step`
constexpr detail::dynamic_range range(index_t start, index_t stop, index_t step) {
  return {start, stop, step == none ? 1 : step};
}

/// What `slice` takes: an integer, `index_c`, a `range`, `all`, `newaxis` or `ellipsis`.
template <class T>
concept slice_argument = detail::index_spec<T> || detail::range_spec<T> || std::is_same_v<T, detail::newaxis_t> ||
    std::is_same_v<T, detail::ellipsis_t>;

namespace detail {

SHAPECAST_INLINE constexpr void add_range(auto& view, int axis, index_t start, index_t stop, index_t step) {
  const index_t extent = view.extent[axis];
  if (!view.knows(extent) || !view.knows(start) || !view.knows(step)) return view.add(dyn, axis, step);
  if (step == 0) fail<shape_error>("a slice's step cannot be zero");
  const index_t lowest = step < 0 ? -1 : 0;
  const auto clamp = [&](index_t bound, bool at_end) SHAPECAST_LAMBDA_INLINE {
    if (bound == none) return lowest + (at_end ? extent : 0);
    return bound < 0 ? larger(bound + extent, lowest) : smaller(bound, lowest + extent);
  };
  start = clamp(start, step < 0);
  const index_t distance = step < 0 ? start - clamp(stop, false) : clamp(stop, true) - start;
  const index_t length = distance <= 0 ? 0 : magnitude((distance - 1) / step) + 1;
  view.start[axis] = length == 0 ? 0 : start;
  view.add(length, axis, length > 1 ? step : 1);
}

template <class... Specs>
struct slice_rule : view_rule {
  static constexpr int consumed = (0 + ... + (index_spec<Specs> || range_spec<Specs> ? 1 : 0));
  static constexpr int ellipses = (0 + ... + (std::is_same_v<Specs, ellipsis_t> ? 1 : 0));
  static constexpr int rank_change = (0 + ... + (index_spec<Specs> ? -1 : std::is_same_v<Specs, newaxis_t> ? 1 : 0));

  template <class Spec>
  static constexpr index_t static_step = [] {
    if constexpr (range_spec<Spec>) return Spec{}.step;
    return dyn;
  }();

  /// Indices, then at most one range with step 1, then whole axes.
  static constexpr bool keeps_order = [] {
    [[maybe_unused]] bool leading = true;
    [[maybe_unused]] const auto keeps = [&]<class Spec>(std::type_identity<Spec>) {
      if (std::is_same_v<Spec, newaxis_t>) return true;
      const bool is_whole = std::is_same_v<Spec, ellipsis_t> || std::is_same_v<Spec, static_range<none, none, 1>>;
      const bool fine = is_whole || (leading && (index_spec<Spec> || static_step<Spec> == 1));
      leading = leading && index_spec<Spec>;
      return fine;
    };
    return (keeps(std::type_identity<Specs>{}) && ...);
  }();

  SHAPECAST_INLINE static constexpr void plan(auto& view, const auto&... specs) {
    if (consumed > view.rank())
      fail<std::out_of_range>(int{consumed}, " indices for shape ", shape_text{view.extent.data(), view.rank()});
    int axis = 0;
    (apply(view, axis, specs), ...);
    const int rank = view.rank();
#pragma GCC unroll 4
    for (; axis < rank; ++axis) view.keep(axis);
  }

  template <class Spec>
  SHAPECAST_INLINE static constexpr void apply(auto& view, int& axis, [[maybe_unused]] const Spec& spec) {
    if constexpr (std::is_same_v<Spec, newaxis_t>) {
      view.add(1);
    } else if constexpr (std::is_same_v<Spec, ellipsis_t>) {
      for (int left = view.rank() - consumed; left > 0; --left) view.keep(axis++);
    } else if constexpr (range_spec<Spec>) {
      add_range(view, axis++, spec.start, spec.stop, spec.step);
    } else {
      const index_t index = index_from(+spec);
      if (!view.is_static) view.start[axis] = checked_index(index, view.extent[axis], axis);
      ++axis;
    }
  }
};

struct misplaced_index {
  int axis = no_axis;
  index_t index = 0;
};

template <class S, class... Specs>
constexpr misplaced_index find_misplaced_index() {
  misplaced_index found;
  if constexpr (ranked_shape<S>) {
    [[maybe_unused]] int axis = 0;
    [[maybe_unused]] const auto visit = [&](index_t index, int width) {
      const index_t extent = S::static_extents[axis];
      if (index != dyn && extent != dyn && (index < -extent || index >= extent)) found = {axis, index};
      axis += width;
    };
    (visit(static_value<Specs>, std::is_same_v<Specs, ellipsis_t>  ? S::static_rank - slice_rule<Specs...>::consumed
                                : std::is_same_v<Specs, newaxis_t> ? 0
                                                                   : 1),
     ...);
  }
  return found;
}

template <class E, class... Specs>
SHAPECAST_INLINE constexpr auto sliced([[maybe_unused]] E&& e, [[maybe_unused]] const Specs&... specs) {
  using S = shape_of<E>;
  using rule = slice_rule<Specs...>;
  if constexpr (rule::ellipses > 1) {
    return mistake<more_than_one_ellipsis>{};
  } else if constexpr (((rule::template static_step<Specs> == 0) || ...)) {
    return mistake<slice_step_is_zero>{};
  } else if constexpr (ranked_shape<S> && rule::consumed > S::static_rank) {
    return mistake<too_many_indices<rule::consumed, show<S>>>{};
  } else if constexpr (constexpr misplaced_index wrong = find_misplaced_index<S, Specs...>(); wrong.axis != no_axis) {
    return mistake<index_out_of_range_on_axis<wrong.index, wrong.axis, show<S>>>{};
  } else {
    return make_view<rule, rule::rank_change>(SHAPECAST_FWD(e), specs...);
  }
}

/// Why an argument is none of slice's, if it is not.
template <class T>
constexpr auto spec_check() {
  if constexpr (slice_argument<T> || index_like<T>) {
    return std::true_type{};
  } else if constexpr (expression<T>) {
    return std::conditional_t<std::is_same_v<value_of<T>, bool>,
                              mistake<a_mask_is_no_index_try_masked_select_or_masked_assign>,
                              std::conditional_t<integer<value_of<T>>, mistake<several_indices_are_no_slice_try_take>,
                                                 mistake<indices_must_be_integers<value_of<T>>>>>{};
  } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
    return mistake<a_slice_string_is_a_template_argument_of_slice>{};
  } else if constexpr (index_range<T>) {
    return mistake<several_indices_are_no_slice_try_take>{};
  } else {
    return mistake<indices_must_be_integers<T>>{};
  }
}

template <class T>
SHAPECAST_INLINE constexpr auto as_spec(const T& spec) {
  if constexpr (index_like<T>) {
    return index_from(spec);
  } else {
    return spec;
  }
}

/// `sliced`, for arguments of any type.
template <expression E, class... Specs>
SHAPECAST_INLINE constexpr auto sliced_by([[maybe_unused]] E&& e, [[maybe_unused]] const Specs&... specs) {
  using check = first_mistake<decltype(spec_check<Specs>())..., int>;
  if constexpr (refused<check>) {
    return check{};
  } else {
    return sliced(SHAPECAST_FWD(e), as_spec(specs)...);
  }
}

/// `e[spec]`. The elements of a temporary tensor are read-only.
template <expression E, class Spec>
SHAPECAST_INLINE constexpr decltype(auto) subscripted(E&& e, const Spec& spec) {
  if constexpr (shape_of<E>::static_rank != 1 || !(index_like<Spec> || index_spec<Spec>) || on_device<E> || traced<E>) {
    return sliced_by(SHAPECAST_FWD(e), spec);
  } else if constexpr (refused<decltype(sliced_by(e, spec))>) {
    return decltype(sliced_by(e, spec)){};
  } else {
    return SHAPECAST_FWD(e).at(index_t{as_spec(spec)});
  }
}

/// `e(specs...)`, where some are not plain integers.
template <expression E, class... Specs>
SHAPECAST_INLINE constexpr decltype(auto) called_with([[maybe_unused]] E&& e, [[maybe_unused]] const Specs&... specs) {
  if constexpr (!(index_like<Specs> && ...)) {
    return sliced_by(SHAPECAST_FWD(e), specs...);
  } else if constexpr (readable_by<E, shape_of<E>, sizeof...(Specs)>) {
    return SHAPECAST_FWD(e)(index_from(specs)...);
  } else {
    return mistake<typename index_refusal<E, shape_of<E>, sizeof...(Specs)>::type>{};
  }
}

/// What selects from one axis: an integer, `index_c` or a range.
template <class T>
concept axis_spec = index_spec<T> || range_spec<T>;

template <class... Name, class E, class... Specs>
SHAPECAST_INLINE constexpr auto sliced_by_name(by_name<Name...> /*given*/, [[maybe_unused]] E&& e,
                                               [[maybe_unused]] const Specs&... specs) {
  using S = shape_of<E>;
  if constexpr (refused<resolved<S, by_name<Name...>>>) {
    return resolved<S, by_name<Name...>>{};
  } else if constexpr (sizeof...(Name) != sizeof...(Specs)) {
    return mistake<wrong_number_of_indices<sizeof...(Specs), dims<Name...>>>{};
  } else {
    const std::tuple choices(all, specs...);
    return [&]<class... Axes>(const dims<Axes...>& /*shape*/) SHAPECAST_LAMBDA_INLINE {
      return sliced(SHAPECAST_FWD(e), std::get<name_position<name_of<Axes>, Name...> + 1>(choices)...);
    }(S{});
  }
}

}  // namespace detail

/// One index or range for each name. The other axes stay whole.
SHAPECAST_LAZY((axis_name Name, axis_name... More, expression E, detail::axis_spec... Specs), slice, E, e,
               (, Specs... specs),
               detail::sliced_by_name(detail::by_name<Name, More...>{}, SHAPECAST_FWD(e), specs...));

/// `e[specs...]`.
SHAPECAST_LAZY((expression E, class... Specs), slice, E, e, (, const Specs&... specs),
               detail::sliced_by(SHAPECAST_FWD(e), specs...));

}  // namespace shapecast
