// Outer products of a sum with a tensor, which wait for a contraction that makes them needless.
#pragma once

#include "shapecast/sparse/terms.hpp"

namespace shapecast::detail {

/// One contraction of a tensor, as terms.
template <class T>
terms<T> contracted(contractor<T>& contract, const shared_entries<T>& part, bool pool) {
  const shared_entries<T> left = settled_entries(part);
  return terms<T>(left != nullptr ? contract(*left, pool) : nullptr);
}

/// The same value along `legs`, with the outer products carried out: on each term, or else on each sum's total.
template <class T>
terms<T> expanded(const terms<T>& given, const leg_list& legs, bool keep_terms) {
  const auto expand = [&](const shared_outer<T>& own) {
    terms<T> sum = expanded(own->sum, own->sum_legs, keep_terms);
    if (!keep_terms) sum = terms<T>(sum.add_up());
    contractor<T> contract(own->sum_legs, own->factor_legs, legs);
    contract.set_right(own->factor);
    return sum.rebuild([&](const shared_entries<T>& part) { return contracted(contract, part, false); });
  };
  return given.rebuild([](const shared_entries<T>& part) { return terms<T>(part); }, expand);
}

/// Contracts each term with `other`. Any outer product's legs must all be summed over: its factor then cuts `other`
/// down once, for all the terms of its sum.
template <class T>
terms<T> contract_terms(const terms<T>& sum, const leg_list& legs, const shared_entries<T>& other,
                        const leg_list& other_legs, const leg_list& result, bool pool) {
  std::optional<contractor<T>> whole;
  const auto tensor = [&](const shared_entries<T>& part) {
    if (!whole) whole.emplace(legs, other_legs, result).set_right(other);
    return contracted(*whole, part, pool);
  };
  std::optional<contractor<T>> cut;
  leg_list cut_legs;
  leg_list rest_legs;
  const auto outer = [&](const shared_outer<T>& own) {
    if (own->factor_legs != cut_legs) {
      cut_legs = own->factor_legs;
      rest_legs = select_legs(other_legs, cut_legs, false);
      cut.emplace(cut_legs, other_legs, rest_legs).set_right(other);
    }
    const shared_entries<T> rest = (*cut)(*own->factor, false);
    return rest != nullptr ? contract_terms(own->sum, own->sum_legs, rest, rest_legs, result, pool) : terms<T>();
  };
  return sum.rebuild(tensor, outer);
}

}  // namespace shapecast::detail
