// Turns a rule about axes into a view. One rule gives the shape and the strides, at compile time and at run time.
//
// A rule is a class with `plan(view_plan&, args...)`, which lists the result's axes. At compile time it sees `dyn` for
// each extent and argument that is not known yet.
#pragma once

#include "shapecast/expr/view.hpp"
#include "shapecast/tensor/reference.hpp"

namespace shapecast::detail {

template <int FromRank, int ToRank>
struct view_plan : axis_map<FromRank, ToRank> {
  SHAPECAST_INLINE constexpr view_plan(const index_array<FromRank>& operand_extents, bool at_compile_time)
      : axis_map<FromRank, ToRank>{index_array<FromRank>(operand_extents.size()), {}},
        extent(operand_extents),
        is_static(at_compile_time) {}

  SHAPECAST_INLINE constexpr int rank() const { return FromRank < max_rank ? FromRank : extent.size(); }
  SHAPECAST_INLINE constexpr bool knows(index_t value) const { return !is_static || value != dyn; }

  SHAPECAST_INLINE constexpr void add(index_t length, int from = no_axis, index_t step = 1, int also = no_axis) {
    if constexpr (ToRank == max_rank) check_rank(this->axes.size() + 1);
    this->axes.push_back({length, step, from, also});
  }
  SHAPECAST_INLINE constexpr void keep(int axis) { add(extent[axis], axis); }

  index_array<FromRank> extent;
  bool is_static;
};

/// The defaults of a rule.
struct view_rule {
  static constexpr bool keeps_order = false;  // a row-major operand gives a row-major view
  static constexpr bool repeats = false;      // two indices may reach one element
};

struct repeating_rule : view_rule {
  static constexpr bool repeats = true;
};

template <class Arg>
constexpr auto at_compile_time() {
  if constexpr (std::is_integral_v<Arg>) {
    return dyn;
  } else {
    return Arg{};
  }
}

/// An argument that a rule can be given no stand-in for at compile time.
template <class Arg>
concept run_time_axes = std::is_pointer_v<Arg> ||(shape_type<Arg> && !static_shape<Arg>) || requires {
  requires !Arg::is_static;
};

template <class S, class Rule, class... Args>
struct viewing {
  using pool = pool_of<S>;
  /// Then there is nothing left to work out at run time.
  static constexpr bool is_constant = static_shape<S> && (std::is_empty_v<Args> && ...);

  static constexpr view_plan<S::static_rank, max_rank> plan = [] {
    index_array<S::static_rank> extents(S::static_rank);
    for (int axis = 0; axis < S::static_rank; ++axis) extents[axis] = S::static_extents[axis];
    view_plan<S::static_rank, max_rank> made(extents, !is_constant);
    Rule::plan(made, at_compile_time<Args>()...);
    return made;
  }();

  static constexpr outline result = [] {
    const outline& operand = pool::template outline_of<S>;
    outline made;
    axis_set seen = 0;
    for (const mapped_axis& axis : plan.axes) {
      const bool inherits = axis.from != no_axis && axis.also == no_axis && !contains(seen, axis.from);
      made.add(axis.extent, inherits ? operand.name[axis.from] : no_name);
      if (inherits) seen |= only(axis.from);
    }
    return made;
  }();
};

template <class Viewing, int... I>
auto list_steps(std::integer_sequence<int, I...>) -> axis_steps<Viewing::plan.axes[I]...>;
template <class Viewing>
using steps_in = decltype(list_steps<Viewing>(std::make_integer_sequence<int, Viewing::plan.axes.size()>{}));

/// A rank change that depends on run-time arguments.
inline constexpr int unknown_change = 2 * max_rank;

template <class S, class Rule, int RankChange, class... Args>
constexpr auto find_view_shape() {
  if constexpr (!ranked_shape<S> || RankChange == unknown_change) {
    return any_shape{};
  } else if constexpr (S::static_rank + RankChange > max_rank) {
    return mistake<rank_above_32<S::static_rank + RankChange>>{};
  } else if constexpr (S::static_rank + RankChange < 0) {
    return mistake<needs_rank_at_least<-RankChange, show<S>>>{};
  } else if constexpr ((run_time_axes<Args> || ...)) {
    return dyn_shape<S::static_rank + RankChange>{};
  } else {
    return lift<viewing<S, Rule, Args...>, pool_of<S>>{};
  }
}

/// Memory that outlives the call: a view, or a named tensor.
template <class E>
concept lasting_memory = (owning<E> && std::is_lvalue_reference_v<E>) || requires {
  typename std::remove_cvref_t<E>::element_type;
};

template <class S, class Map>
SHAPECAST_INLINE constexpr S shape_in([[maybe_unused]] const Map& map) {
  if constexpr (static_shape<S>) {
    return S{};
  } else {
    index_array<rank_bound<S>> extents(map.axes.size());
    const int rank = ranked_shape<S> ? S::static_rank : extents.size();
#pragma GCC unroll 4
    for (int axis = 0; axis < rank; ++axis) extents[axis] = map.axes[axis].extent;
    return S(unchecked{}, extents.data(), extents.size());
  }
}

/// Looks at `e` through a map, of which the types know Steps. Memory gives a view; anything else stays lazy, and a
/// temporary tensor is owned.
template <class S, class Rule, class E, class Map, class Steps = typename Map::steps>
SHAPECAST_INLINE constexpr auto apply_map(E&& e, const Map& map, Steps /*known*/ = {}) {
  S shape = shape_in<S>(map);
  if constexpr (Rule::repeats && !(static_shape<S> && S::static_size <= PTRDIFF_MAX / index_t{sizeof(value_of<E>)}))
    check_bytes(shape, sizeof(value_of<E>));
  if constexpr (lasting_memory<E> && on_device<E>) {
    return view_on_device(e, shape, map, Steps{}, std::bool_constant<Rule::repeats>{});
  } else if constexpr (lasting_memory<E>) {
    using T = std::conditional_t<Rule::repeats, const value_of<E>, pointee_of<E>>;
    using result = strided_view<T, S, typename Steps::template strides_through<strides_of<E>>>;
    T* data = e.data() + (shape.size() == 0 ? 0 : offset_in(e, map.start.data(), e.rank()));
    if constexpr (Rule::keeps_order && std::remove_cvref_t<E>::is_contiguous) {
      return tensor_view<T, S>(unchecked{}, data, shape, watch_of(e));
    } else if constexpr (result::static_strides::is_static) {
      return result(unchecked{}, data, shape, result::only_strides, watch_of(e));
    } else {
      const auto& own = e.strides();
      index_array<rank_bound<S>> steps(map.axes.size());
      const int rank = ranked_shape<S> ? S::static_rank : steps.size();
#pragma GCC unroll 4
      for (int axis = 0; axis < rank; ++axis) steps[axis] = map.axes[axis].stride(own.data());
      return result(unchecked{}, data, shape, steps, watch_of(e));
    }
  } else {
    constexpr bool writable = indirect_destination<E> && !Rule::repeats;
    constexpr int from_rank = rank_bound<shape_of<E>>;
    if constexpr (Steps::is_static) {
      using kept = static_map<from_rank, Steps>;
      return reference_if<writable>(
          view_node<S, node_of<E>, Rule::repeats, kept>(shape, kept{map.start}, capture(SHAPECAST_FWD(e))));
    } else {
      using kept = axis_map<from_rank, rank_bound<S>, Steps>;
      return reference_if<writable>(
          view_node<S, node_of<E>, Rule::repeats, kept>(shape, kept{map.start, map.axes}, capture(SHAPECAST_FWD(e))));
    }
  }
}

template <class S, class Rule, class From, class... Args>
SHAPECAST_INLINE constexpr auto plan_view(const From& from, const Args&... args) {
  view_plan<rank_bound<From>, rank_bound<S>> plan(from.extents(), false);
  Rule::plan(plan, args...);
  return plan;
}

/// Looks at `e` through a rule, whose result has the shape type S.
template <class S, class Rule, class E, class... Args>
SHAPECAST_INLINE constexpr auto view_as(E&& e, [[maybe_unused]] const Args&... args) {
  using From = shape_of<E>;
  using known = viewing<From, Rule, Args...>;
  if constexpr (!ranked_shape<From> || !ranked_shape<S> || (run_time_axes<Args> || ...)) {
    return apply_map<S, Rule>(SHAPECAST_FWD(e), plan_view<S, Rule>(e.shape(), args...));
  } else if constexpr (known::is_constant) {
    return apply_map<S, Rule>(SHAPECAST_FWD(e), static_map<From::static_rank, steps_in<known>>{known::plan.start});
  } else {
    return apply_map<S, Rule>(SHAPECAST_FWD(e), plan_view<S, Rule>(e.shape(), args...), steps_in<known>{});
  }
}

template <class Rule, int RankChange, class E, class... Args>
SHAPECAST_INLINE constexpr auto make_view([[maybe_unused]] E&& e, [[maybe_unused]] const Args&... args) {
  if constexpr ((refused<Args> || ...)) {
    return first_mistake<Args...>{};
  } else {
    using S = decltype(find_view_shape<shape_of<E>, Rule, RankChange, Args...>());
    if constexpr (refused<S>) {
      return S{};
    } else {
      return view_as<S, Rule>(SHAPECAST_FWD(e), args...);
    }
  }
}

/// An operand that several views can be made from.
template <class E>
constexpr auto shareable(E&& e) {
  if constexpr (owning<E> && std::is_lvalue_reference_v<E>) {
    return e.view();
  } else if constexpr (owning<E>) {
    return capture(SHAPECAST_FWD(e));
  } else {
    return std::remove_cvref_t<E>(SHAPECAST_FWD(e));
  }
}

/// The static extent of the first chosen axis, or `dyn`.
template <class S, class Chosen>
inline constexpr index_t static_extent = [] {
  if constexpr (requires { requires Chosen::is_static; }) {
    return S::static_extents[Chosen::axis[0]];
  } else {
    return dyn;
  }
}();

}  // namespace shapecast::detail
