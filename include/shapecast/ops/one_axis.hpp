// The check on an operand that must have rank 1.
#pragma once

#include "shapecast/tensor/tensor.hpp"

namespace shapecast::detail {

template <class E>
using one_axis_check = equality_check<shape_of<E>, shape<dyn>>;

template <class S>
constexpr void check_one_axis(const char* what, const S& shape) {
  if (shape.rank() != 1) fail<shape_error>(what, " must have one axis, not the shape ", shape_text(shown(shape)));
}

}  // namespace shapecast::detail
