// Several axes as one, for operations that know only one. It stands where NumPy puts the axes of several index arrays:
// in their place if they are neighbours, and otherwise first.
#pragma once

#include "shapecast/ops/reshape.hpp"

namespace shapecast::detail {

constexpr bool are_neighbours(axis_set set) { return ((set + (set & (0 - set))) & set) == 0; }
constexpr int merged_position(axis_set set) { return set != 0 && are_neighbours(set) ? __builtin_ctzll(set) : 0; }

/// The merged axis, as it would be given to an operation.
template <class Chosen>
constexpr auto merged_axis([[maybe_unused]] const Chosen& chosen) {
  if constexpr (Chosen::is_static) {
    return numbered<merged_position(Chosen::set)>{};
  } else {
    return counted<1>{{merged_position(chosen.set)}};
  }
}

/// Calls `add(axis)` for each axis of the result, with no_axis for the merged one.
template <class Add>
constexpr void for_each_merged(int rank, axis_set set, Add add) {
  for (int axis = 0; axis <= rank; ++axis) {
    if (axis == merged_position(set)) add(no_axis);
    if (axis < rank && !contains(set, axis)) add(axis);
  }
}

template <class S, class Chosen, index_t Extent>
struct axes_merging {
  static constexpr outline result = [] {
    const outline& every = pool_of<S>::template outline_of<S>;
    outline made;
    for_each_merged(every.rank, Chosen::set, [&](int axis) {
      axis == no_axis ? made.add(Extent) : made.add(every.extent[axis], every.name[axis]);
    });
    return made;
  }();
};

/// The merged axis has this extent, which is Extent at compile time.
template <index_t Extent, class S, class Chosen>
constexpr auto merged_shape(const S& shape, const Chosen& chosen, index_t extent) {
  check_rank(shape.rank() - chosen.count + 1);
  index_array<> extents;
  for_each_merged(shape.rank(), chosen.set,
                  [&](int axis) { extents.push_back(axis == no_axis ? extent : shape[axis]); });
  if constexpr (!ranked_shape<S> || Chosen::static_count == unknown_count) {
    return any_shape(unchecked{}, extents.data(), extents.size());
  } else if constexpr (Chosen::is_static) {
    return lift<axes_merging<S, Chosen, Extent>, pool_of<S>>(unchecked{}, extents.data(), extents.size());
  } else {
    constexpr int rank = static_cast<int>(larger(S::static_rank - Chosen::static_count, 0)) + 1;
    return dyn_shape<rank>(unchecked{}, extents.data(), extents.size());
  }
}

struct side_by_side_rule : view_rule {
  static constexpr void plan(auto& view, const auto& chosen) {
    for_each_merged(view.rank(), chosen.set, [&](int axis) {
      if (axis != no_axis) return view.keep(axis);
      for (int own = 0; own < view.rank(); ++own) {
        if (contains(chosen.set, own)) view.keep(own);
      }
    });
  }
};

template <class Chosen>
concept static_neighbours = Chosen::is_static && are_neighbours(Chosen::set);

/// The merged axis goes through the chosen ones in row-major order.
template <class E, class Chosen>
SHAPECAST_INLINE constexpr auto with_axes_merged(E&& e, const Chosen& chosen) {
  const auto shape = merged_shape<static_span<shape_of<E>, Chosen>>(e.shape(), chosen, span_of(e.shape(), chosen));
  if constexpr (static_neighbours<Chosen>) {
    return with_shape(SHAPECAST_FWD(e), shape);
  } else {
    return with_shape(make_view<side_by_side_rule, 0>(SHAPECAST_FWD(e), chosen), shape);
  }
}

}  // namespace shapecast::detail
