// The node that folds values into a copy of its operand, where a take would read them.
#pragma once

#include "shapecast/expr/operands.hpp"

namespace shapecast::detail {

/// How a scatter's indices choose elements.
struct scatter_axis {
  int axis;
  bool along = false;  // as in take_along, and otherwise as in take
  bool wraps = true;   // a negative index counts from the end, and otherwise is refused
};

/// An index counted from the start.
template <std::integral Index>
SHAPECAST_INLINE constexpr index_t checked_index(Index given, index_t extent, scatter_axis where) {
  const index_t index = index_from(+given);
  if (index < 0 && !where.wraps) fail<std::out_of_range>("index ", index, " is out of range for ", extent, " bins");
  return checked_index(index, extent, where.axis);
}

/// Space is the shape of that take's result, to which the values broadcast.
template <class Reducer, class Space, class Base, class Indices, class Values>
class scatter_node : public expression_base<scatter_node<Reducer, Space, Base, Indices, Values>, shape_of<Base>> {
 public:
  using scatter_node::expression_base::operator=;
  using value_type = value_of<Base>;
  static constexpr node_traits traits = (Base::traits | Indices::traits | Values::traits).looped(dyn);

  SHAPECAST_INLINE constexpr scatter_node(const Space& given_space, scatter_axis given_where, Base given_base,
                                          Indices given_indices, Values given_values)
      : space(given_space),
        where(given_where),
        children(static_cast<Base&&>(given_base), static_cast<Indices&&>(given_indices),
                 static_cast<Values&&>(given_values)) {
    if constexpr (traits.traced) copy_small_tensors(*this);
  }

  constexpr decltype(auto) shape() const { return base().shape(); }
  constexpr const Base& base() const { return boost::hana::at_c<0>(children); }
  constexpr const Indices& positions() const { return boost::hana::at_c<1>(children); }
  constexpr const Values& values() const { return boost::hana::at_c<2>(children); }

  [[no_unique_address]] Space space;
  scatter_axis where;
  boost::hana::basic_tuple<Base, Indices, Values> children;
};

}  // namespace shapecast::detail
