// Lists of axes, given by number, by name or at run time, and their check against a shape.
#pragma once

#include "shapecast/shape/broadcast.hpp"

namespace shapecast {

/// Axis numbers that are known at run time. Negative ones count from the end.
class axes {
 public:
  template <std::integral... I>
  constexpr axes(I... numbers) {
    (add(detail::to_index(numbers)), ...);
  }
  template <detail::index_range Range>
  requires(!requires { typename Range::shape_type; }) constexpr explicit axes(const Range& numbers) {
    for (const auto number : numbers) add(detail::to_index(number));
  }

  constexpr const detail::index_array<>& numbers() const { return numbers_; }

 private:
  constexpr void add(index_t number) {
    detail::check_rank(numbers_.size() + 1);
    numbers_.push_back(number);
  }

  detail::index_array<> numbers_;
};

namespace detail {

template <index_t... Axis>
struct numbered {};
template <class... Name>
struct by_name {};
/// Run-time axes whose number is static.
template <int Count>
struct counted {
  index_t numbers[static_cast<unsigned>(Count)];
};
struct every_axis {};

inline constexpr int unknown_count = -1;

/// Distinct axes, counted from the start, that are known at compile time.
template <int... Axis>
struct fixed_axes {
  static constexpr bool is_static = true;
  static constexpr int static_count = sizeof...(Axis);
  static constexpr int count = static_count;
  static constexpr int axis[sizeof...(Axis) + 1] = {Axis..., 0};
  static constexpr axis_set set = (axis_set{0} | ... | only(Axis));
};

/// The same at run time.
template <int Count>
struct chosen_axes {
  static constexpr bool is_static = false;
  static constexpr int static_count = Count;

  /// `rank` may exceed the shape's, for axes of a result that has more.
  template <class S>
  constexpr chosen_axes(const index_t* numbers, int given, int rank, const S& shape) : count(given) {
    for (int i = 0; i < count; ++i) {
      if (numbers[i] < -rank || numbers[i] >= rank)
        fail<shape_error>("axis ", numbers[i], " is out of range for shape ", shape_text(shown(shape)));
      axis.push_back(static_cast<int>(numbers[i] < 0 ? numbers[i] + rank : numbers[i]));
      if (contains(set, axis[i])) fail<shape_error>("axis ", axis[i], " is given twice");
      set |= only(axis[i]);
    }
  }

  int count;
  axis_array<int, Count == unknown_count ? max_rank : Count> axis;
  axis_set set = 0;
};

/// Every axis of an any_shape. Reducing over them is known to leave rank 0.
struct whole_axes : chosen_axes<unknown_count> {
  using chosen_axes::chosen_axes;
};

/// Checks axes against a shape that is to gain Extra more: fixed_axes, chosen_axes, or a mistake.
template <int Extra = 0, class S, index_t... Axis>
constexpr auto resolve([[maybe_unused]] const S& shape, numbered<Axis...> /*given*/) {
  constexpr index_t numbers[] = {Axis..., 0};
  constexpr int rank = S::static_rank + Extra;
  if constexpr (!ranked_shape<S>) {
    check_rank(shape.rank() + Extra);
    return chosen_axes<sizeof...(Axis)>(numbers, sizeof...(Axis), shape.rank() + Extra, shape);
  } else if constexpr (rank > max_rank) {
    return mistake<rank_above_32<rank>>{};
  } else if constexpr (((Axis < -rank || Axis >= rank) || ...)) {
    constexpr index_t wrong = [] {
      index_t found = 0;
      ((found = Axis < -rank || Axis >= rank ? Axis : found), ...);
      return found;
    }();
    return mistake<axis_out_of_range<wrong, show<S>>>{};
  } else {
    using result = fixed_axes<static_cast<int>(Axis < 0 ? Axis + rank : Axis)...>;
    return std::conditional_t<__builtin_popcountll(result::set) == result::count, result,
                              mistake<axis_given_twice<plain_numbers<Axis...>, show<S>>>>{};
  }
}

template <class S, class Name>
inline constexpr int position_in = -1;
template <class... Axes, class Name>
inline constexpr int position_in<dims<Axes...>, Name> = name_position<Name, Axes...>;

template <class S, class Name>
using name_check = std::conditional_t<(position_in<S, Name> >= 0), S, mistake<no_axis_named<Name, show<S>>>>;

template <int Extra = 0, class S, class... Name>
constexpr auto resolve(const S& /*shape*/, by_name<Name...> /*given*/) {
  if constexpr (refused<first_mistake<name_check<S, Name>...>>) {
    return first_mistake<name_check<S, Name>...>{};
  } else {
    using result = fixed_axes<position_in<S, Name>...>;
    return std::conditional_t<__builtin_popcountll(result::set) == result::count, result,
                              mistake<axis_given_twice<Name...>>>{};
  }
}

template <int Extra = 0, class S, int Count>
constexpr auto resolve(const S& shape, const counted<Count>& given) {
  check_rank(shape.rank() + Extra);
  return chosen_axes<Count>(given.numbers, Count, shape.rank() + Extra, shape);
}

template <int Extra = 0, class S>
constexpr auto resolve(const S& shape, const axes& given) {
  return chosen_axes<unknown_count>(given.numbers().data(), given.numbers().size(), shape.rank(), shape);
}

template <int Extra = 0, class S>
constexpr auto resolve([[maybe_unused]] const S& shape, every_axis /*given*/) {
  if constexpr (ranked_shape<S>) {
    return []<int... Axis>(std::integer_sequence<int, Axis...>) { return fixed_axes<Axis...>{}; }
    (std::make_integer_sequence<int, S::static_rank>{});
  } else {
    index_t numbers[max_rank] = {};
    for (int axis = 0; axis < shape.rank(); ++axis) numbers[axis] = axis;
    return whole_axes(numbers, shape.rank(), shape.rank(), shape);
  }
}

template <class S, class Given, int Extra = 0>
using resolved = decltype(resolve<Extra>(std::declval<const S&>(), std::declval<const Given&>()));

template <index_t... Axis>
using numbered_or_all = std::conditional_t<sizeof...(Axis) == 0, every_axis, numbered<Axis...>>;

/// An argument that is known at compile time.
template <index_t N>
using known = std::integral_constant<index_t, N>;
/// What an argument of this type is at compile time: its value, or `dyn`.
template <class T>
inline constexpr index_t static_value = dyn;
template <index_t N>
inline constexpr index_t static_value<known<N>> = N;

template <class S, class Chosen, index_t Extent>
struct resizing {
  using pool = pool_of<S>;
  static constexpr outline result = [] {
    outline made = pool::template outline_of<S>;
    for (int axis = 0; axis < made.rank; ++axis)
      made.extent[axis] = contains(Chosen::set, axis) ? Extent : made.extent[axis];
    return made;
  }();
};

template <class S, class Chosen>
struct dropping {
  using pool = pool_of<S>;
  static constexpr outline result = [] {
    const outline& every = pool::template outline_of<S>;
    outline made;
    for (int axis = 0; axis < every.rank; ++axis) {
      if (!contains(Chosen::set, axis)) made.add(every.extent[axis], every.name[axis]);
    }
    return made;
  }();
};

template <class S, class Chosen, bool Keep, index_t Extent>
constexpr auto find_changed_shape() {
  if constexpr (!ranked_shape<S> || (!Keep && Chosen::static_count == unknown_count)) {
    return any_shape{};
  } else if constexpr (!Chosen::is_static) {
    return dyn_shape<S::static_rank - (Keep ? 0 : static_cast<int>(smaller(Chosen::static_count, S::static_rank)))>{};
  } else {
    return lift<std::conditional_t<Keep, resizing<S, Chosen, Extent>, dropping<S, Chosen>>, pool_of<S>>{};
  }
}

/// The shape with the chosen axes at another extent, which is Extent at compile time.
template <index_t Extent, class S, class Chosen>
constexpr auto with_axes_resized(const S& shape, const Chosen& chosen, index_t extent) {
  auto every = shape.extents();
  for (int i = 0; i < chosen.count; ++i) every[chosen.axis[i]] = extent;
  check_size({every.data(), every.size()});
  return decltype(find_changed_shape<S, Chosen, true, Extent>())(unchecked{}, every.data(), every.size());
}

/// The shape after reducing over the chosen axes.
template <bool Keep, class S, class Chosen>
SHAPECAST_INLINE constexpr auto reduced_shape(const S& shape, const Chosen& chosen) {
  using result = decltype(find_changed_shape<S, Chosen, Keep, 1>());
  if constexpr (static_shape<result>) return result{};
  index_array<rank_bound<S>> left;
  const auto& every = shape.extents();
  const int rank = shape.rank();
#pragma GCC unroll 2
  for (int axis = 0; axis < rank; ++axis) {
    if (Keep || !contains(chosen.set, axis)) left.push_back(contains(chosen.set, axis) ? 1 : every[axis]);
  }
  return result(unchecked{}, left.data(), left.size());
}

/// Arithmetic on extents that may be `dyn`. It throws on overflow.
constexpr index_t extent_product(index_t a, index_t b) {
  if (a == dyn || b == dyn) return dyn;
  if (product_overflows(a, b, &a)) fail<shape_error>("an extent overflows");
  return a;
}
constexpr index_t extent_sum(index_t a, index_t b) {
  if (a == dyn || b == dyn) return dyn;
  if (sum_overflows(a, b, &a)) fail<shape_error>("an extent overflows");
  return a;
}

/// The number of elements that the chosen axes span.
template <class S, class Chosen>
SHAPECAST_INLINE constexpr index_t span_of(const S& shape, const Chosen& chosen) {
  index_t span = 1;
  for (int i = 0; i < chosen.count; ++i) span *= shape[chosen.axis[i]];
  return span;
}

/// The same at compile time, or `dyn`.
template <class S, class Chosen>
inline constexpr index_t static_span = [] {
  index_t span = dyn;
  if constexpr (Chosen::is_static) {
    span = 1;
    for (int i = 0; i < Chosen::count; ++i) span = extent_product(span, S::static_extents[Chosen::axis[i]]);
  }
  return span;
}();

}  // namespace detail
}  // namespace shapecast
