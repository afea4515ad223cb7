// Takes any operand, sparse, lazy, dense or scalar, as terms.
#pragma once

#include "shapecast/sparse/terms.hpp"

namespace shapecast {

/// A sparse_tensor or a lazy_sum.
template <class E>
concept sparse_expression = requires {
  typename std::remove_cvref_t<E>::is_shapecast_sparse;
};

namespace detail {

template <class E>
concept any_operand = sparse_expression<E> || operand_like<E>;
template <class E>
concept array_operand = sparse_expression<E> || expression<E>;
template <class... E>
concept sparse_operands = (sparse_expression<E> || ...) && (any_operand<E> && ...);

/// Lets the rules for dense operands see the shape and entry types.
template <sparse_expression E>
struct operand_traits<E> {
  using shape_type = typename E::shape_type;
  using type = typename E::value_type;
};

template <class E>
constexpr decltype(auto) shape_of_any([[maybe_unused]] const E& e) {
  if constexpr (sparse_expression<E>) {
    return e.shape();
  } else {
    return operand_shape(e);
  }
}

/// An operand whose values a T can hold.
template <class E, class T>
concept holds_entries_for = any_operand<E> && !traced<E> && writable_as<operand_type<E>, T>;
template <class E, class T>
concept scalar_for = holds_entries_for<E, T> && !array_operand<E>;
template <class E, class T>
concept array_for = holds_entries_for<E, T> && array_operand<E>;

/// The way into the private parts of sparse tensors and lazy sums.
struct sparse_access {
  template <class E>
  static auto terms_of(const E& e) {
    return e.as_terms();
  }
  template <class Made, class S, class Parts>
  static Made make(const S& shape, Parts parts) {
    return Made(unchecked{}, shape, std::move(parts));
  }
};

template <class T, class Iterator>
shared_entries<T> non_zeros(Iterator next, index_t size) {
  entries<T> made;
  for (index_t offset = 0; offset < size; ++offset, ++next) {
    if constexpr (std::is_same_v<T, std::remove_cvref_t<decltype(*next)>>) {
      made.push(offset, *next);
    } else {
      made.push(offset, scalar_cast<T>(*next));
    }
  }
  return share(std::move(made));
}

template <class T, class E>
terms<T> terms_as(const E& e) {
  if constexpr (sparse_expression<E>) {
    return converted<T>(sparse_access::terms_of(e));
  } else if constexpr (!expression<E>) {
    return terms<T>(non_zeros<T>(&e, 1));
  } else if constexpr (stored_expression<E>) {
    return terms<T>(non_zeros<T>(e.begin(), e.size()));
  } else {
    return terms_as<T>(eval(e));
  }
}

template <class S>
leg_list broadcast_legs(const S& shape) {
  return broadcast_legs(shape.extents().data(), shape.rank());
}

/// An operand, repeated to fill a shape that it is known to broadcast to.
template <class T, class E, class S>
terms<T> stretched_terms(const E& e, const S& shape) {
  return relabel(terms_as<T>(e), broadcast_legs(shape_of_any(e)), broadcast_legs(shape));
}

}  // namespace detail
}  // namespace shapecast
