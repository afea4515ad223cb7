// einsum and matmul with a sparse or lazy operand. The dense forms' rules check the shapes.
#pragma once

#include "shapecast/ops/matmul.hpp"
#include "shapecast/sparse/entry_type.hpp"
#include "shapecast/sparse/product.hpp"

namespace shapecast {
namespace detail {

/// A unit axis stretches or sums to itself, and so needs no leg.
template <class Labels>
leg_list legs_along(const index_t* extents, int rank, const Labels& labels) {
  leg_list legs;
  for (int axis = 0; axis < rank; ++axis) {
    if (extents[axis] != 1) legs.push_back({labels[axis], extents[axis]});
  }
  return legs;
}

struct einsum_legs {
  std::vector<leg_list> operands;
  leg_list result;
  index_array<> extents;
};

SHAPECAST_ON_DEMAND einsum_legs label_operands(std::string_view text, const einsum_operand* operands,
                                               const char* const* const* names, int count) {
  std::vector<einsum_term> inputs(static_cast<std::size_t>(count));
  std::vector<einsum_axes> axes(inputs.size());
  const parsed_subscripts parsed = parse_subscripts(text, inputs.data(), count);
  if (parsed.fault != syntax::fine || parsed.inputs != count) fail_to_parse(text, parsed, count);
  const einsum_match match = match_subscripts(inputs.data(), parsed.result, operands, count, axes.data());
  if (match.fault != einsum_match::fine) fail_to_match(text, match, inputs.data(), operands, names);
  einsum_legs made{{}, {}, match.extents_along(match.result)};
  for (std::size_t k = 0; k < axes.size(); ++k)
    made.operands.push_back(legs_along(operands[k].extent, operands[k].rank, axes[k]));
  made.result = legs_along(made.extents.data(), made.extents.size(), match.result);
  return made;
}

template <class S, class T, class Strategy, class... E>
sparse_tensor<T, S> sparse_einsum(std::string_view text, const E&... e) {
  using pool = pool_of<if_ranked<operand_shape_t<E>>...>;
  const einsum_operand operands[] = {run_time_operand<pool>(shape_of_any(e))...};
  const char* const* const names[] = {operand_shape_t<E>::labels()...};
  const einsum_legs legs = label_operands(text, operands, names, int{sizeof...(E)});
  std::vector<labelled<T>> factors;
  (factors.push_back({terms_as<T>(e), legs.operands[factors.size()]}), ...);
  return make_sparse<T>(S(unchecked{}, legs.extents.data(), legs.extents.size()),
                        contract_all(std::move(factors), legs.result, order_by<Strategy>));
}

template <subscripts Text, contraction_strategy Strategy, class... E>
requires sparse_operands<E...>
auto static_sparse_einsum([[maybe_unused]] const E&... e) {
  using S = decltype(find_einsum_shape<Text, Strategy, operand_shape_t<E>...>());
  if constexpr (refused<S> || refused<entry_type<E...>>) {
    return first_mistake<S, entry_type<E...>>{};
  } else {
    return sparse_einsum<S, entry_t<E...>, Strategy>(Text.view(), e...);
  }
}

template <contraction_strategy Strategy, class... E>
requires sparse_operands<E...>
auto run_time_sparse_einsum([[maybe_unused]] std::string_view text, [[maybe_unused]] const E&... e) {
  if constexpr (refused<entry_type<E...>>) {
    return entry_type<E...>{};
  } else {
    return sparse_einsum<any_shape, entry_t<E...>, Strategy>(text, e...);
  }
}

template <class A, sparse_operands<A> B>
auto sparse_matmul([[maybe_unused]] const A& a, [[maybe_unused]] const B& b) {
  using shapes = decltype(find_product_shapes<operand_shape_t<A>, operand_shape_t<B>>());
  if constexpr (refused<shapes> || refused<entry_type<A, B>>) {
    return first_mistake<shapes, entry_type<A, B>>{};
  } else {
    using T = entry_t<A, B>;
    const auto left = a.shape().extents();
    const auto right = b.shape().extents();
    const matmul_layout layout(a.rank(), b.rank());
    index_t space[max_rank] = {};
    multiply_extents(erase<operand_shape_t<A>>(left), erase<operand_shape_t<B>>(right), layout, space, true);
    int places[max_rank] = {};
    for (int axis = 0; axis < layout.rank; ++axis) places[axis] = axis;
    std::vector<labelled<T>> factors;
    factors.push_back({terms_as<T>(a), legs_along(left.data(), a.rank(), +layout.a)});
    factors.push_back({terms_as<T>(b), legs_along(right.data(), b.rank(), +layout.b)});
    return make_sparse<T>(typename shapes::first_type(unchecked{}, space, layout.rank),
                          contract_all(std::move(factors), legs_along(space, layout.rank, +places), nullptr));
  }
}

}  // namespace detail

/// With a sparse or lazy operand, these compute at once, and return a sparse_tensor.
SHAPECAST_CHECKED((subscripts Text, contraction_strategy Strategy = fewest_operations, detail::any_operand... E),
                  einsum, (const E&... e), detail::static_sparse_einsum<Text, Strategy>(e...));
SHAPECAST_CHECKED((contraction_strategy Strategy = fewest_operations, detail::any_operand... E), einsum,
                  (std::string_view text, const E&... e), detail::run_time_sparse_einsum<Strategy>(text, e...));
SHAPECAST_CHECKED((class A, detail::sparse_operands<A> B), matmul, (const A& a, const B& b),
                  detail::sparse_matmul(a, b));

}  // namespace shapecast
