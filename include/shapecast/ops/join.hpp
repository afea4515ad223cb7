// concat and stack.
#pragma once

#include <tuple>

#include "shapecast/cpu/source/join.hpp"
#include "shapecast/ops/axes.hpp"
#include "shapecast/ops/compare.hpp"

namespace shapecast {
namespace detail {

template <class S, class Chosen>
using open_at = decltype(find_changed_shape<S, Chosen, true, dyn>());

/// What shapes of one rank, open on the joined axis, must all be; or a mistake.
template <class Chosen, class Merged, class First, class... Rest>
constexpr auto merge_joined() {
  if constexpr (refused<Merged> || sizeof...(Rest) == 0) {
    return Merged{};
  } else {
    return []<class Next, class... More>(std::type_identity<Next>, std::type_identity<More>...) {
      if constexpr (Next::static_rank != First::static_rank) {
        return mistake<cannot_join<show<First>, show<Next>, ranks_differ<First::static_rank, Next::static_rank>>>{};
      } else {
        using merged_type = decltype(merge_types<Merged, open_at<Next, Chosen>, stretch::neither, cannot_join,
                                                 show<First>, show<Next>>());
        return merge_joined<Chosen, merged_type, First, More...>();
      }
    }(std::type_identity<Rest>{}...);
  }
}

template <class Chosen, class First, class... Rest>
constexpr auto find_joined_shape() {
  if constexpr (refused<Chosen>) {
    return Chosen{};
  } else if constexpr (!(ranked_shape<First> && (ranked_shape<Rest> && ...))) {
    return any_shape{};
  } else {
    using merged_type = decltype(merge_joined<Chosen, open_at<First, Chosen>, First, Rest...>());
    if constexpr (refused<merged_type>) {
      return merged_type{};
    } else {
      constexpr index_t total = [] {
        index_t sum = static_extent<First, Chosen>;
        ((sum = extent_sum(sum, static_extent<Rest, Chosen>)), ...);
        return sum;
      }();
      return find_changed_shape<merged_type, Chosen, true, total>();
    }
  }
}

/// Adds `next` to the extents so far.
constexpr void extend(index_t* extents, shape_text first, shape_text next, int axis) {
  if (first.rank != next.rank)
    fail_pair("cannot join", first, "with", next, static_cast<int>(smaller(first.rank, next.rank)) + 1,
              ": the ranks differ");
  for (int own = 0; own < first.rank; ++own) {
    if (own != axis && first.extents[own] != next.extents[own])
      fail_pair("cannot join", first, "with", next, first.rank - own);
  }
  extents[axis] = extent_sum(extents[axis], next.extents[axis]);
}

template <bool Pairs = false, class Given, expression First, expression... Rest>
SHAPECAST_INLINE constexpr auto concatenated([[maybe_unused]] const Given& given, [[maybe_unused]] First&& first,
                                             [[maybe_unused]] Rest&&... rest) {
  using S = decltype(find_joined_shape<resolved<shape_of<First>, Given>, shape_of<First>, shape_of<Rest>...>());
  using T = common_value<First, Rest...>;
  if constexpr (refused<S>) {
    return S{};
  } else if constexpr (promotes_silently<T, value_of<First>, value_of<Rest>...>) {
    return mistake<silent_promotion_to_double<value_of<First>, value_of<Rest>..., try_astype>>{};
  } else {
    const int axis = resolve(first.shape(), given).axis[0];
    auto extents = first.shape().extents();
    if constexpr (!(static_shape<S> && static_shape<shape_of<First>> && (static_shape<shape_of<Rest>> && ...))) {
      (extend(extents.data(), shown(first.shape()), shown(rest.shape()), axis), ...);
      check_size({extents.data(), extents.size()});
    }
    const S shape(unchecked{}, extents.data(), first.rank());
    return join_node<S, Pairs, std::remove_cvref_t<decltype(capture_as<T>(SHAPECAST_FWD(first)))>,
                     std::remove_cvref_t<decltype(capture_as<T>(SHAPECAST_FWD(rest)))>...>(
        shape, axis, capture_as<T>(SHAPECAST_FWD(first)), capture_as<T>(SHAPECAST_FWD(rest))...);
  }
}

template <class A, class B>
using stack_check = decltype(merge_types<A, B, stretch::neither, cannot_join, show<A>, show<B>>());

template <class Given, expression First, expression... Rest>
SHAPECAST_INLINE constexpr auto stacked([[maybe_unused]] const Given& given, [[maybe_unused]] First&& first,
                                        [[maybe_unused]] Rest&&... rest) {
  using S = shape_of<First>;
  using check = first_mistake<stack_check<S, shape_of<Rest>>..., decltype(unsqueezed(given, first))>;
  if constexpr (refused<check>) {
    return check{};
  } else {
    (check_fit("cannot stack", first.shape(), "with", rest.shape(), stretch::neither), ...);
    constexpr bool is_last =
        std::is_same_v<Given, numbered<-1>> || (ranked_shape<S> && std::is_same_v<Given, numbered<S::static_rank>>);
    return concatenated < is_last && sizeof...(Rest) == 1 > (given, unsqueezed(given, SHAPECAST_FWD(first)),
                                                             unsqueezed(given, SHAPECAST_FWD(rest))...);
  }
}

/// The new axis takes the named one's place, so it can only be found again by number.
template <class Name, class First, class... Rest>
constexpr auto stacked(by_name<Name> /*given*/, [[maybe_unused]] First&& first, [[maybe_unused]] Rest&&... rest) {
  if constexpr (constexpr int position = position_in<shape_of<First>, Name>; position < 0) {
    return name_check<shape_of<First>, Name>{};
  } else {
    return stacked(numbered<position>{}, SHAPECAST_FWD(first), SHAPECAST_FWD(rest)...);
  }
}

/// Calls `join(axis, operands...)`, where the axis is the last argument.
template <class Join, class... Args>
constexpr auto with_trailing_axis(Join join, Args&&... args) {
  auto every = std::forward_as_tuple(SHAPECAST_FWD(args)...);
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    // NOLINTNEXTLINE(bugprone-use-after-move): each element is taken once
    return join(counted<1>{{to_index(std::get<sizeof...(I)>(every))}}, std::get<I>(std::move(every))...);
  }
  (std::make_index_sequence<sizeof...(Args) - 1>{});
}

inline constexpr auto call_concat = [](const auto& axis, auto&&... e) {
  return concatenated(axis, SHAPECAST_FWD(e)...);
};
inline constexpr auto call_stack = [](const auto& axis, auto&&... e) { return stacked(axis, SHAPECAST_FWD(e)...); };

/// Expressions, and then an integer.
template <class... Args>
concept operands_then_axis = sizeof...(Args) > 0 && (0 + ... + (expression<Args> ? 0 : 1)) == 1 &&
                             std::integral<std::remove_cvref_t<nth<sizeof...(Args) - 1, std::remove_cvref_t<Args>...>>>;
/// g++ 12 cannot parse a concept as a template argument, once nvcc has removed its parentheses.
template <class... Args>
inline constexpr bool ends_in_axis = operands_then_axis<Args...>;

}  // namespace detail

/// Joins operands along an existing axis. Their other extents must be equal.
SHAPECAST_LAZY_2((index_t Axis = 0, expression A, expression B, expression... More), concat, A, a, B, b,
                 (, More&&... more),
                 detail::concatenated(detail::numbered<Axis>{}, SHAPECAST_FWD(a), SHAPECAST_FWD(b),
                                      SHAPECAST_FWD(more)...));
SHAPECAST_LAZY_2((axis_name Name, expression A, expression B, expression... More), concat, A, a, B, b,
                 (, More&&... more),
                 detail::concatenated(detail::by_name<Name>{}, SHAPECAST_FWD(a), SHAPECAST_FWD(b),
                                      SHAPECAST_FWD(more)...));

/// Joins operands of one shape along a new axis.
SHAPECAST_LAZY_2((index_t Axis = 0, expression A, expression B, expression... More), stack, A, a, B, b,
                 (, More&&... more),
                 detail::stacked(detail::numbered<Axis>{}, SHAPECAST_FWD(a), SHAPECAST_FWD(b), SHAPECAST_FWD(more)...));
/// The new axis goes before the named one.
SHAPECAST_LAZY_2((axis_name Name, expression A, expression B, expression... More), stack, A, a, B, b,
                 (, More&&... more),
                 detail::stacked(detail::by_name<Name>{}, SHAPECAST_FWD(a), SHAPECAST_FWD(b), SHAPECAST_FWD(more)...));

/// `concat(a, b, ..., axis)` and `stack(a, b, ..., axis)`.
SHAPECAST_LAZY_2((expression A, expression B, class... More, std::enable_if_t<detail::ends_in_axis<More...>, int> = 0),
                 concat, A, a, B, b, (, More&&... more),
                 detail::with_trailing_axis(detail::call_concat, SHAPECAST_FWD(a), SHAPECAST_FWD(b),
                                            SHAPECAST_FWD(more)...));
SHAPECAST_LAZY_2((expression A, expression B, class... More, std::enable_if_t<detail::ends_in_axis<More...>, int> = 0),
                 stack, A, a, B, b, (, More&&... more),
                 detail::with_trailing_axis(detail::call_stack, SHAPECAST_FWD(a), SHAPECAST_FWD(b),
                                            SHAPECAST_FWD(more)...));

}  // namespace shapecast
