// Asks one of einsum's strategies for the order of a product, which may have more factors and indices than a plan
// holds.
#pragma once

#include "shapecast/plan/einsum_order.hpp"
#include "shapecast/sparse/legs.hpp"

namespace shapecast::detail {

inline constexpr int window_size = 64;  // in factors, and in indices
using order_function = void (*)(contraction_plan<window_size>&);

template <contraction_strategy Strategy>
void order_by(contraction_plan<window_size>& plan) {
  Strategy::order(plan);
}

struct factor_outline {
  leg_list legs;
  index_t terms = 1;  // 0 once it is contracted into another
};

/// The contraction takes the place of the first factor.
struct product_step {
  std::size_t first;
  std::size_t second;
  leg_list legs;
};

/// As many of the factors that are left as one plan holds, neighbours first.
struct factor_window {
  std::vector<std::size_t> members;
  leg_list indices;
  std::vector<keyed> holders;  // for each label, the factors that have it
};

SHAPECAST_ON_DEMAND factor_window choose_window(const std::vector<factor_outline>& factors) {
  factor_window made;
  for (std::size_t k = 0; k < factors.size(); ++k) {
    for (const leg& own : factors[k].legs) made.holders.push_back({own.label, k});
  }
  sort_keys(made.holders);
  const auto admit = [&](std::size_t k) {
    if (factors[k].terms == 0 || std::count(made.members.begin(), made.members.end(), k) != 0) return true;
    const leg_list fresh = select_legs(factors[k].legs, made.indices, false);
    if (made.members.size() == window_size || made.indices.size() + fresh.size() > window_size) return false;
    made.members.push_back(k);
    for (const leg& own : fresh) made.indices.push_back(own);
    return true;
  };
  std::size_t visited = 0;
  for (std::size_t seed = 0; seed < factors.size() && admit(seed); ++seed) {
    for (; visited < made.indices.size(); ++visited) {
      const auto [first, last] = find_key(made.holders, made.indices[visited].label);
      for (std::size_t i = first; i < last; ++i) {
        if (!admit(made.holders[i].place)) return made;
      }
    }
  }
  return made;
}

/// Appends the steps for one window, of the `left` factors that there are.
SHAPECAST_ON_DEMAND void order_window(std::vector<factor_outline>& factors, std::size_t left, const leg_list& result,
                                      order_function order, std::vector<product_step>& steps) {
  const factor_window window = choose_window(factors);
  std::size_t slot[2 * window_size] = {};  // for each of the plan's numbers
  std::vector<keyed> in_order;
  for (const std::size_t k : window.members) in_order.push_back({0, k});
  sort_keys(in_order);
  const int count = static_cast<int>(in_order.size());
  for (int i = 0; i < count; ++i) slot[i] = in_order[static_cast<std::size_t>(i)].place;

  index_set has[window_size] = {};
  index_t extents[window_size] = {};
  index_set outside = 0;
  int bit = 0;
  for (const leg& index : window.indices) {
    const auto [first, last] = find_key(window.holders, index.label);
    std::size_t inside = 0;
    for (int i = 0; i < count; ++i) {
      if (find_leg(factors[slot[i]].legs, index.label) == nullptr) continue;
      has[i] |= only(bit);
      ++inside;
    }
    if (inside < last - first || find_leg(result, index.label) != nullptr) outside |= only(bit);
    extents[bit++] = index.extent;
  }
  // A step is repeated for each term of a sum. An index that runs over the terms tells the strategy so.
  for (int i = 0; i < count && bit < window_size; ++i) {
    if (factors[slot[i]].terms == 1) continue;
    has[i] |= only(bit);
    outside |= only(bit);
    extents[bit++] = factors[slot[i]].terms;
  }

  contraction_plan<window_size> plan(has, outside, extents, count);
  order(plan);
  while (plan.count() > 1) plan.contract(0, 1);
  // The late steps of a part are better chosen when the rest is in view.
  const int taken = in_order.size() == left ? count - 1 : count / 2;
  for (int k = 0; k < taken; ++k) {
    const auto& planned = plan.step_at(k);
    product_step step{slot[planned.first], slot[planned.second], {}};
    for (std::size_t i = 0; i < window.indices.size(); ++i) {
      if (contains(planned.kept, static_cast<int>(i))) step.legs.push_back(window.indices[i]);
    }
    extents_of(step.legs);
    slot[window_size + k] = step.first;
    factor_outline& merged = factors[step.first];
    merged.legs = step.legs;
    if (__builtin_mul_overflow(merged.terms, factors[step.second].terms, &merged.terms)) merged.terms = PTRDIFF_MAX;
    factors[step.second] = {{}, 0};
    steps.push_back(std::move(step));
  }
}

/// There are two or more factors, and each index is in the result or in two or more of them. The last step has the
/// result's legs.
SHAPECAST_ON_DEMAND std::vector<product_step> order_product(std::vector<factor_outline> factors, const leg_list& result,
                                                            order_function order) {
  if (factors.size() == 2) return {{0, 1, result}};
  std::vector<product_step> steps;
  while (steps.size() + 1 < factors.size()) order_window(factors, factors.size() - steps.size(), result, order, steps);
  steps.back().legs = result;
  return steps;
}

}  // namespace shapecast::detail
