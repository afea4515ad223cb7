// The node that looks at its operand through an affine map of indices: a slice, a permutation and so on.
#pragma once

#include "shapecast/expr/leaf.hpp"

namespace shapecast::detail {

inline constexpr int no_axis = -1;

/// One axis of a view. A step along it moves `step` along the operand's axis `from`, and one along `also`.
struct mapped_axis {
  index_t extent;
  index_t step;
  int from;
  int also;

  /// The stride along this axis of anything that is linear in the operand's indices.
  constexpr index_t stride(const index_t* strides) const {
    return (from == no_axis ? 0 : step * strides[from]) + (also == no_axis ? 0 : strides[also]);
  }
};

template <int FromRank, int ToRank>
struct axis_map {
  index_array<FromRank> start;  // the operand's index at the view's origin
  axis_array<mapped_axis, ToRank> axes;

  constexpr void locate(const index_t* index, index_t* operand_index) const {
    for (int axis = 0; axis < start.size(); ++axis) operand_index[axis] = start[axis];
    for (int axis = 0; axis < axes.size(); ++axis) {
      if (axes[axis].extent == 1) continue;
      if (axes[axis].from != no_axis) operand_index[axes[axis].from] += axes[axis].step * index[axis];
      if (axes[axis].also != no_axis) operand_index[axes[axis].also] += index[axis];
    }
  }
};

/// Repeats: whether two indices can reach one element of the operand.
template <class S, class Child, bool Repeats>
class view_node : public shaped_node<view_node<S, Child, Repeats>, S> {
 public:
  using value_type = value_of<Child>;
  using map_type = axis_map<rank_bound<shape_of<Child>>, rank_bound<S>>;
  static constexpr node_traits traits = Child::traits;

  constexpr view_node(const S& shape, const map_type& given_map, Child given)
      : view_node::shaped_node(shape), map(given_map), child(static_cast<Child&&>(given)) {}

  map_type map;
  Child child;
};

}  // namespace shapecast::detail
