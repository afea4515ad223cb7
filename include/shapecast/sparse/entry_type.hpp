// The type of the entries of a result with sparse operands.
#pragma once

#include "shapecast/ops/einsum.hpp"
#include "shapecast/sparse/sparse_tensor.hpp"

namespace shapecast::detail {

/// The first user's type among the operands that are arrays, or else among the scalars.
template <class First, class... Rest>
constexpr auto first_array_user_type() {
  if constexpr (array_operand<First> && !number<operand_value<First>>) {
    return std::type_identity<operand_value<First>>{};
  } else if constexpr (sizeof...(Rest) > 0) {
    return first_array_user_type<Rest...>();
  } else {
    return std::false_type{};
  }
}

/// Numbers promote as they do in dense operands, and otherwise all convert to the user's type. Or a mistake.
template <class... E>
constexpr auto find_entry_type() {
  using of_array = decltype(first_array_user_type<E...>());
  if constexpr (refused<first_mistake<trace_check<E>...>>) {
    return first_mistake<trace_check<E>...>{};
  } else if constexpr ((number<operand_value<E>> && ...)) {
    return find_einsum_type<E...>();
  } else {
    using T = typename std::conditional_t<std::is_same_v<of_array, std::false_type>,
                                          decltype(find_common_value<operand_value<E>...>()), of_array>::type;
    if constexpr (!ring<T>) {
      return mistake<entries_must_be_a_ring_but_are<T>>{};
    } else if constexpr (!(std::is_constructible_v<T, const operand_value<E>&> && ...)) {
      return mistake<operation_not_defined_for<multiply_op, operand_value<E>...>>{};
    } else {
      return std::type_identity<T>{};
    }
  }
}

template <class... E>
using entry_type = decltype(find_entry_type<E...>());
template <class... E>
using entry_t = typename entry_type<E...>::type;

}  // namespace shapecast::detail
