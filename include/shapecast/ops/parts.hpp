// Views of parts of an operand: its diagonal, its windows and its equal pieces.
#pragma once

#include <array>
#include <vector>

#include "shapecast/ops/slice.hpp"

namespace shapecast {
namespace detail {

struct diagonal_rule : view_rule {
  static constexpr void plan(auto& view, const auto& pair, index_t offset) {
    const int rows = pair.axis[0];
    const int columns = pair.axis[1];
    for (int axis = 0; axis < view.rank(); ++axis) {
      if (!contains(pair.set, axis)) view.keep(axis);
    }
    if (!view.knows(offset) || !view.knows(view.extent[rows]) || !view.knows(view.extent[columns]))
      return view.add(dyn, rows, 1, columns);
    const index_t length =
        larger(0, smaller(view.extent[rows] + smaller(offset, 0), view.extent[columns] - larger(offset, 0)));
    if (length > 0) view.start[offset < 0 ? rows : columns] = magnitude(offset);
    view.add(length, rows, 1, columns);
  }
};

template <class Given, class E, class Offset>
SHAPECAST_INLINE constexpr auto diagonal_of(const Given& given, E&& e, Offset offset) {
  return make_view<diagonal_rule, -1>(SHAPECAST_FWD(e), resolve(e.shape(), given), offset);
}

struct window_rule : repeating_rule {
  static constexpr void plan(auto& view, const auto& chosen, index_t width) {
    const int along = chosen.axis[0];
    const bool knows = view.knows(width) && view.knows(view.extent[along]);
    if (knows && (width < 0 || width > view.extent[along])) {
      fail<shape_error>("a window of ", width, " does not fit axis ", along, " of shape ",
                        shape_text{view.extent.data(), view.rank()});
    }
    for (int axis = 0; axis < view.rank(); ++axis)
      view.add(axis != along ? view.extent[axis] : knows ? view.extent[axis] - width + 1 : dyn, axis);
    view.add(width, along);
  }
};

template <class Given, class E, class Width>
SHAPECAST_INLINE constexpr auto windows_of([[maybe_unused]] const Given& given, [[maybe_unused]] E&& e,
                                           [[maybe_unused]] Width width) {
  using chosen = resolved<shape_of<E>, Given>;
  constexpr index_t extent = static_extent<shape_of<E>, chosen>;
  constexpr index_t known_width = static_value<Width>;
  if constexpr (known_width != dyn && known_width < 0) {
    return mistake<negative_argument<known_width>>{};
  } else if constexpr (extent != dyn && known_width > extent) {
    return mistake<window_does_not_fit_axis<known_width, chosen::axis[0], show<shape_of<E>>>>{};
  } else {
    return make_view<window_rule, 1>(SHAPECAST_FWD(e), resolve(e.shape(), given), width);
  }
}

struct piece_rule : view_rule {
  static constexpr void plan(auto& view, const auto& chosen, index_t pieces, index_t which) {
    for (int axis = 0; axis < view.rank(); ++axis) {
      const index_t extent = view.extent[axis];
      view.add(axis != chosen.axis[0]                     ? extent
               : view.knows(extent) && view.knows(pieces) ? extent / pieces
                                                          : dyn,
               axis);
      if (axis == chosen.axis[0] && !view.is_static) view.start[axis] = extent / pieces * which;
    }
  }
};

/// `part(i)` for each i below the count: a std::array, or a std::vector if Count is `dyn`.
template <index_t Count, class Part>
SHAPECAST_INLINE constexpr auto list_of([[maybe_unused]] index_t count, const Part& part) {
  if constexpr (Count != dyn) {
    return [&]<index_t... I>(std::integer_sequence<index_t, I...>) {
      return std::array<decltype(part(0)), sizeof...(I)>{part(I)...};
    }
    (std::make_integer_sequence<index_t, Count>{});
  } else {
    std::vector<decltype(part(0))> made;
    made.reserve(static_cast<std::size_t>(count));
    for (index_t which = 0; which < count; ++which) made.push_back(part(which));
    return made;
  }
}

template <class Given, class E, class Count>
constexpr auto pieces_of([[maybe_unused]] const Given& given, [[maybe_unused]] E&& e, [[maybe_unused]] Count count) {
  using chosen_type = resolved<shape_of<E>, Given>;
  constexpr index_t extent = static_extent<shape_of<E>, chosen_type>;
  constexpr index_t pieces = static_value<Count>;
  if constexpr (refused<chosen_type>) {
    return chosen_type{};
  } else if constexpr (pieces != dyn && (pieces <= 0 || (extent != dyn && extent % pieces != 0))) {
    return mistake<cannot_split_extent_evenly<extent, pieces>>{};
  } else {
    const auto chosen = resolve(e.shape(), given);
    if (count <= 0 || e.extent(chosen.axis[0]) % count != 0) {
      fail<shape_error>("cannot split axis ", chosen.axis[0], " of shape ", shape_text(shown(e.shape())), " into ",
                        index_t{count}, " equal parts");
    }
    const auto whole = shareable(SHAPECAST_FWD(e));
    const auto piece = [&](index_t which) { return make_view<piece_rule, 0>(whole, chosen, count, which); };
    return list_of<pieces>(count, piece);
  }
}

}  // namespace detail

/// The elements at (i, i + offset) on two axes, which give way to one last axis.
SHAPECAST_LAZY((index_t Rows = 0, index_t Columns = 1, index_t Offset = 0, expression E), diagonal, E, e, (),
               detail::diagonal_of(detail::numbered<Rows, Columns>{}, SHAPECAST_FWD(e), detail::known<Offset>{}));
SHAPECAST_LAZY((axis_name Rows, axis_name Columns, index_t Offset = 0, expression E), diagonal, E, e, (),
               detail::diagonal_of(detail::by_name<Rows, Columns>{}, SHAPECAST_FWD(e), detail::known<Offset>{}));
SHAPECAST_LAZY((expression E), diagonal, E, e, (, index_t offset),
               detail::diagonal_of(detail::numbered<0, 1>{}, SHAPECAST_FWD(e), offset));
SHAPECAST_LAZY((expression E), diagonal, E, e, (, index_t offset, index_t rows, index_t columns),
               detail::diagonal_of(detail::counted<2>{{rows, columns}}, SHAPECAST_FWD(e), offset));

/// Every run of `width` elements along an axis, as a new last axis. Read-only.
SHAPECAST_ALONG_AXIS(sliding_window, windows_of, (), (, index_t width), (, width));
SHAPECAST_ALONG_AXIS_WITH_CONSTANT(sliding_window, windows_of);

/// Equal pieces along an axis: a std::array of them if their number is static, and otherwise a std::vector.
SHAPECAST_ALONG_AXIS(split, pieces_of, (), (, index_t count), (, count));
SHAPECAST_ALONG_AXIS_WITH_CONSTANT(split, pieces_of);

}  // namespace shapecast
