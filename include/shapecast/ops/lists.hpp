// From one operand to a list of its parts, and from a list whose length is known at run time to one tensor.
#pragma once

#include <array>
#include <vector>

#include "shapecast/ops/join.hpp"
#include "shapecast/ops/parts.hpp"

namespace shapecast {
namespace detail {

template <class List>
using listed = std::remove_cvref_t<decltype(*std::declval<const List&>().begin())>;

}  // namespace detail

/// A container of expressions, such as a std::vector of tensors.
template <class List>
concept expression_list = expression<detail::listed<List>> && requires(const List& list) {
  list.begin() != list.end();
  list.size();
};

namespace detail {

struct pick_rule : view_rule {
  static constexpr void plan(auto& view, const auto& chosen, index_t which) {
    for (int axis = 0; axis < view.rank(); ++axis) {
      if (axis != chosen.axis[0]) view.keep(axis);
    }
    if (!view.is_static) view.start[chosen.axis[0]] = which;
  }
};

/// A longer std::array would be slow to compile.
inline constexpr index_t most_unstacked_in_array = 32;

template <class Given, expression E>
constexpr auto unstacked([[maybe_unused]] const Given& given, [[maybe_unused]] E&& e) {
  using check = resolved<shape_of<E>, Given>;
  if constexpr (refused<check>) {
    return check{};
  } else if constexpr (shape_of<E>::static_rank == 0) {
    return mistake<needs_rank_at_least<1, show<shape_of<E>>>>{};
  } else {
    const auto chosen = resolve(e.shape(), given);
    const auto whole = shareable(SHAPECAST_FWD(e));
    const auto part = [&](index_t which) { return make_view<pick_rule, -1>(whole, chosen, which); };
    constexpr index_t extent = static_extent<shape_of<E>, check>;
    return list_of<(extent <= most_unstacked_in_array ? extent : dyn)>(whole.extent(chosen.axis[0]), part);
  }
}

/// The shape of a part of a join. Stacking gives it a unit axis.
template <bool Stacks>
any_shape shape_in_join(const any_shape& shape, int axis) {
  index_array<> extents;
  for (int own = 0; own <= shape.rank(); ++own) {
    if (Stacks && own == axis) extents.push_back(1);
    if (own < shape.rank()) extents.push_back(shape[own]);
  }
  return any_shape(unchecked{}, extents.data(), extents.size());
}

template <bool Stacks, expression_list List>
auto joined_list([[maybe_unused]] const List& parts, [[maybe_unused]] index_t number) {
  using E = listed<List>;
  using T = value_of<E>;
  constexpr int added = Stacks ? 1 : 0;
  if constexpr (refused<trace_check<E>>) {
    return trace_check<E>{};
  } else {
    if (parts.size() == 0) fail<shape_error>("cannot join an empty list");
    const any_shape first((*parts.begin()).shape());
    const int axis = resolve<added>(first, counted<1>{{number}}).axis[0];
    auto extents = shape_in_join<Stacks>(first, axis).extents();
    extents[axis] = Stacks ? static_cast<index_t>(parts.size()) : 0;
    for (const auto& part : parts) {
      if constexpr (Stacks) {
        check_fit("cannot stack", first, "with", any_shape(part.shape()), stretch::neither);
      } else {
        extend(extents.data(), shown(first), shown(part.shape()), axis);
      }
    }
    check_size({extents.data(), extents.size()});

    constexpr int rank = ranked_shape<shape_of<E>> ? shape_of<E>::static_rank + added : 0;
    using S = std::conditional_t<ranked_shape<shape_of<E>> && rank <= max_rank,
                                 dyn_shape<(rank <= max_rank ? rank : 0)>, any_shape>;
    tensor<T, S> result(S(unchecked{}, extents.data(), extents.size()), uninitialized);
    const auto steps = row_major_strides(extents);
    index_array<> strides;
    for (int own = 0; own < steps.size(); ++own) {
      if (!Stacks || own != axis) strides.push_back(steps[own]);
    }
    index_t done = 0;
    for (const auto& part : parts) {
      if (part.size() == 0) continue;
      const strided_view<T, any_shape> place(unchecked{}, result.data() + done * steps[axis], any_shape(part.shape()),
                                             strides);
      write(place, part);
      done += Stacks ? 1 : part.extent(axis);
    }
    return result;
  }
}

}  // namespace detail

/// The views at each index of an axis, 0 by default: a std::array for a static extent of up to 32, else a std::vector.
SHAPECAST_ALONG_AXIS(unstack, unstacked, (), (), ());
SHAPECAST_CHECKED((expression E), unstack, (E && e), detail::unstacked(detail::numbered<0>{}, SHAPECAST_FWD(e)));

/// A new tensor of the list's operands, joined at once.
SHAPECAST_CHECKED((expression_list List), concat, (const List& parts, index_t axis = 0),
                  detail::joined_list<false>(parts, axis));
SHAPECAST_CHECKED((expression_list List), stack, (const List& parts, index_t axis = 0),
                  detail::joined_list<true>(parts, axis));
SHAPECAST_CHECKED((expression E), concat, (std::initializer_list<E> parts, index_t axis = 0),
                  detail::joined_list<false>(parts, axis));
SHAPECAST_CHECKED((expression E), stack, (std::initializer_list<E> parts, index_t axis = 0),
                  detail::joined_list<true>(parts, axis));

}  // namespace shapecast
