// Element-wise sums and products with a sparse or lazy operand. They stay sparse where zeros stay zeros.
#pragma once

#include "shapecast/sparse/entry_type.hpp"
#include "shapecast/sparse/lazy_sum.hpp"
#include "shapecast/sparse/product.hpp"

namespace shapecast {
namespace detail {

template <class A, class B>
using sparse_pair_check = first_mistake<broadcast_result<operand_shape_t<A>, operand_shape_t<B>>,
                                        first_mistake<exact_check<A, B>, exact_check<B, A>>, entry_type<A, B>>;

template <class A, class B>
auto sparse_pair_shape(const A& a, const B& b) {
  if constexpr ((is_exact<A> && array_operand<B>) || (is_exact<B> && array_operand<A>))
    check_extents_fit("exact: cannot match", {shown(a.shape()), 0}, "with", {shown(b.shape()), 0}, stretch::neither);
  return broadcast_all(shape_of_any(a), shape_of_any(b));
}

template <class E>
decltype(auto) dense_operand(E&& e) {
  if constexpr (sparse_expression<E>) {
    return dense_copy(e);
  } else {
    return SHAPECAST_FWD(e);
  }
}

/// Op is add_op or subtract_op.
template <class Op, class A, sparse_operands<A> B>
auto sparse_sum([[maybe_unused]] const A& a, [[maybe_unused]] const B& b) {
  if constexpr (refused<sparse_pair_check<A, B>>) {
    return sparse_pair_check<A, B>{};
  } else if constexpr (!sparse_expression<A> || !sparse_expression<B>) {
    return and_then(build<Op>(dense_operand(a), dense_operand(b)), [](const auto& sum) { return eval(sum); });
  } else if constexpr (std::is_same_v<Op, subtract_op> && !applicable<negate_op, entry_t<A, B>>) {
    return mistake<operation_not_defined_for<negate_op, entry_t<A, B>>>{};
  } else {
    using T = entry_t<A, B>;
    const auto shape = sparse_pair_shape(a, b);
    terms<T> total = stretched_terms<T>(a, shape);
    if constexpr (std::is_same_v<Op, subtract_op>) {
      total.add(negated(stretched_terms<T>(b, shape)));
    } else {
      total.add(stretched_terms<T>(b, shape));
    }
    if constexpr (is_lazy_sum<A> || is_lazy_sum<B>) {
      return sparse_access::make<lazy_sum<T, std::remove_const_t<decltype(shape)>>>(shape, std::move(total));
    } else {
      return make_sparse<T>(shape, total.add_up());
    }
  }
}

template <class A, sparse_operands<A> B>
auto sparse_product([[maybe_unused]] const A& a, [[maybe_unused]] const B& b) {
  if constexpr (refused<sparse_pair_check<A, B>>) {
    return sparse_pair_check<A, B>{};
  } else if constexpr (!array_operand<B>) {
    return sparse_product(b, a);
  } else if constexpr (!array_operand<A>) {
    using T = entry_t<A, B>;
    terms<T> scaled = terms_as<T>(b);
    scaled.scale(non_zeros<T>(&a, 1));
    return sparse_access::make<lazy_sum<T, operand_shape_t<B>>>(b.shape(), std::move(scaled));
  } else {
    using T = entry_t<A, B>;
    const auto shape = sparse_pair_shape(a, b);
    std::vector<labelled<T>> factors;
    factors.push_back({terms_as<T>(a), broadcast_legs(a.shape())});
    factors.push_back({terms_as<T>(b), broadcast_legs(b.shape())});
    return make_sparse<T>(shape, contract_all(std::move(factors), broadcast_legs(shape), nullptr));
  }
}

template <sparse_expression E>
auto sparse_negation([[maybe_unused]] const E& e) {
  using T = operand_value<E>;
  if constexpr (!applicable<negate_op, T>) {
    return mistake<operation_not_defined_for<negate_op, T>>{};
  } else if constexpr (is_lazy_sum<E>) {
    return sparse_access::make<E>(e.shape(), negated(terms_as<T>(e)));
  } else {
    return make_sparse<T>(e.shape(), negated(terms_as<T>(e)).add_up());
  }
}

template <class Op, class A, class B>
auto sparse_apply(const A& a, const B& b) {
  if constexpr (std::is_same_v<Op, multiply_op>) {
    return sparse_product(a, b);
  } else {
    return sparse_sum<Op>(a, b);
  }
}

/// `destination = destination op e`, which never changes its shape or its kind.
template <class Op, class D, sparse_operands<D> E>
requires(!std::is_const_v<D> && sparse_expression<D>) decltype(auto)
    sparse_update(D& destination, [[maybe_unused]] const E& e) {
  using T = operand_value<D>;
  using check = first_mistake<assignment_check<operand_shape_t<E>, operand_shape_t<D>, stretch::first>,
                              cast_check<E, T>, decltype(sparse_apply<Op>(destination, e))>;
  if constexpr (refused<check>) {
    return check{};
  } else {
    check_fit("cannot assign", shape_of_any(e), "to", destination.shape(), stretch::first);
    if constexpr (is_lazy_sum<D> && std::is_same_v<Op, add_op> && array_operand<E>) {
      destination.add(e);  // without a copy of the terms so far
    } else if constexpr (is_lazy_sum<D>) {
      destination = sparse_access::make<D>(destination.shape(), terms_as<T>(sparse_apply<Op>(destination, e)));
    } else {
      destination = make_sparse<T>(destination.shape(), terms_as<T>(sparse_apply<Op>(destination, e)).add_up());
    }
    return (destination);
  }
}

}  // namespace detail

#define SHAPECAST_SPARSE_OPERATOR(symbol, compound, op, function)                                                   \
  SHAPECAST_CHECKED((class A, detail::sparse_operands<A> B), operator symbol, (const A& a, const B& b),             \
                    detail::function(a, b));                                                                        \
  SHAPECAST_CHECKED((sparse_expression D, detail::any_operand E), operator compound, (D & destination, const E& e), \
                    detail::sparse_update<detail::op>(destination, e))

SHAPECAST_SPARSE_OPERATOR(+, +=, add_op, sparse_sum<detail::add_op>);
SHAPECAST_SPARSE_OPERATOR(-, -=, subtract_op, sparse_sum<detail::subtract_op>);
SHAPECAST_SPARSE_OPERATOR(*, *=, multiply_op, sparse_product);
#undef SHAPECAST_SPARSE_OPERATOR

SHAPECAST_CHECKED((sparse_expression E), operator-, (const E& e), detail::sparse_negation(e));

}  // namespace shapecast
