// The array API standard's names and forms of the views that core.hpp has.
#pragma once

#include "shapecast/ops/axes.hpp"
#include "shapecast/ops/broadcast.hpp"
#include "shapecast/ops/one_axis.hpp"
#include "shapecast/ops/pad.hpp"
#include "shapecast/ops/take.hpp"

namespace shapecast {
namespace detail {

template <class Given, expression E, expression Counts>
auto repeated_each([[maybe_unused]] const Given& given, [[maybe_unused]] E&& e, [[maybe_unused]] const Counts& counts) {
  using check = first_mistake<resolved<shape_of<E>, Given>, index_type_check<Counts>, one_axis_check<Counts>>;
  if constexpr (refused<check>) {
    return check{};
  } else {
    check_one_axis("the counts of repeat", counts.shape());
    const shape<dyn> fibre{e.extent(resolve(e.shape(), given).axis[0])};
    check_fit("cannot broadcast the counts", any_shape(counts.shape()), "to", fibre, stretch::first);
    const tensor<std::int64_t> times = stretched(as_indices(counts), any_shape(fibre));
    index_t total = 0;
    for (const index_t count : times) {
      if (count < 0) fail<shape_error>("cannot repeat ", count, " times");
      total = extent_sum(total, count);
    }
    tensor<std::int64_t, shape<dyn>> indices(shape<dyn>{total}, uninitialized);
    std::int64_t* next = indices.data();
    for (index_t i = 0; i < fibre.size(); ++i) next = std::fill_n(next, times.data()[i], i);
    // Read-only, as the other forms are.
    return map_as<value_of<E>>(retype_op{}, taken(given, SHAPECAST_FWD(e), std::move(indices)));
  }
}

}  // namespace detail

/// `unsqueeze`.
SHAPECAST_LAZY((index_t Axis = 0, index_t... More, expression E), expand_dims, E, e, (),
               detail::unsqueezed(detail::numbered<Axis, More...>{}, SHAPECAST_FWD(e)));
SHAPECAST_LAZY((axis_name Name, expression E), expand_dims, E, e, (),
               detail::unsqueezed(detail::by_name<Name>{}, SHAPECAST_FWD(e)));
SHAPECAST_LAZY((expression E), expand_dims, E, e, (, index_t axis),
               detail::unsqueezed(detail::counted<1>{{axis}}, SHAPECAST_FWD(e)));

/// `permute`.
SHAPECAST_LAZY((index_t Axis, index_t... More, expression E), permute_dims, E, e, (),
               detail::permuted(detail::numbered<Axis, More...>{}, SHAPECAST_FWD(e)));
SHAPECAST_LAZY((axis_name Name, axis_name... More, expression E), permute_dims, E, e, (),
               detail::permuted(detail::by_name<Name, More...>{}, SHAPECAST_FWD(e)));
SHAPECAST_LAZY((expression E), permute_dims, E, e, (, const axes& given), detail::permuted(given, SHAPECAST_FWD(e)));

/// `take_along`.
SHAPECAST_ALONG_AXIS(take_along_axis, taken_along, (, expression I), (, I&& indices), (, SHAPECAST_FWD(indices)));

/// Each element as many times as its own count says. The counts are read at once.
SHAPECAST_ALONG_AXIS(repeat, repeated_each, (, expression Counts), (, const Counts& counts), (, counts));
/// With no axis, the operand is flattened first.
SHAPECAST_LAZY((expression E, expression Counts), repeat, E, e, (, const Counts& counts),
               detail::repeated_each(detail::numbered<0>{}, flatten(SHAPECAST_FWD(e)), counts));
SHAPECAST_LAZY((expression E), repeat, E, e, (, index_t times),
               detail::repeated(detail::numbered<0>{}, flatten(SHAPECAST_FWD(e)), times));

/// Moves each axis of `from` to its place in `to`. The others keep their order.
template <expression E>
constexpr auto moveaxis(E&& e, const axes& from, const axes& to) {
  const auto moved = detail::resolve(e.shape(), from), places = detail::resolve(e.shape(), to);
  if (moved.count != places.count)
    detail::fail<shape_error>("cannot move ", moved.count, " axes to ", places.count, " places");
  detail::index_array<> order(e.rank());
  for (int i = 0; i < moved.count; ++i) order[places.axis[i]] = moved.axis[i];
  for (int place = 0, next = 0; place < e.rank(); ++place) {
    if (detail::contains(places.set, place)) continue;
    while (detail::contains(moved.set, next)) ++next;
    order[place] = next++;
  }
  return detail::permuted(axes(order), SHAPECAST_FWD(e));
}

/// Rolls several axes, each by its own shift, or all by one.
template <expression E, int Count>
constexpr auto roll(E&& e, const index_t (&shifts)[Count], const axes& given) {
  const shape_of<E> shape = e.shape();
  const auto chosen = detail::resolve(shape, given);
  if (Count != 1 && Count != chosen.count) detail::fail<shape_error>(Count, " shifts for ", chosen.count, " axes");
  detail::index_array<detail::rank_bound<shape_of<E>>> origin(e.rank());
  for (int i = 0; i < chosen.count; ++i)
    origin[chosen.axis[i]] = -(shifts[i % Count] % detail::larger(shape[chosen.axis[i]], 1));
  return detail::window_node<shape_of<E>, detail::node_of<E>>(shape, origin, pad_mode::wrap, {},
                                                              detail::capture(SHAPECAST_FWD(e)));
}

}  // namespace shapecast
