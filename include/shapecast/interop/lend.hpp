// The checks that come before memory is lent to another library.
#pragma once

#include "shapecast/tensor/tensor.hpp"

namespace shapecast {

namespace errors {
// clang-format off
template <class> struct needs_static_shape_try_expect;
struct needs_static_rank_try_expect;
// clang-format on
}  // namespace errors

namespace detail {

/// A view whose copies keep its memory alive.
template <class E>
concept shared_view = requires {
  std::remove_cvref_t<E>::keeps_memory_alive;
};

/// Why a pointer to E's elements may not outlive the call; or E's shape.
template <expression E>
constexpr auto find_lend_check() {
  if constexpr (!stored_expression<E>) {
    return mistake<lazy_expression_has_no_memory_try_eval>{};
  } else if constexpr (!std::is_lvalue_reference_v<E> && !requires { typename std::remove_cvref_t<E>::element_type; }) {
    return mistake<view_of_a_temporary_would_dangle>{};
  } else {
    return shape_of<E>{};
  }
}
template <expression E>
using lend_check = decltype(find_lend_check<E>());

/// The first element. Throws shape_error unless the rest follow it in row-major order.
template <stored_expression E>
constexpr auto* row_major_data(E& e, [[maybe_unused]] const char* wanted) {
  if constexpr (!E::is_contiguous) {
    if (!is_row_major(e.shape().extents().data(), e.strides().data(), e.rank()))
      fail<shape_error>(wanted, " needs row-major elements with no gaps: eval the argument first");
  }
  return e.data();
}

template <class Like, class T>
using const_like = std::conditional_t<std::is_const_v<Like>, const T, T>;

/// The same memory as elements of a type that has the same layout.
template <class To, class From>
constexpr To* same_bits(From* pointer) {
  if constexpr (std::is_convertible_v<From*, To*>) {
    return pointer;
  } else {
    return reinterpret_cast<To*>(pointer);
  }
}

}  // namespace detail
}  // namespace shapecast
