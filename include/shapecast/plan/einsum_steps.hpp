// Turns a strategy's order into steps, each with its own index space.
#pragma once

#include "shapecast/plan/einsum_match.hpp"
#include "shapecast/plan/einsum_order.hpp"

namespace shapecast::detail {

/// Every extent is known. `made.inputs` is filled in already; `match` takes the fault if a step is too big.
template <class Strategy, int N>
constexpr void schedule_steps(einsum_match& match, const einsum_operand* operands, einsum_schedule<N>& made) {
  made.indices = match;
  // An operand that is stretched along an index does not have it.
  index_set has[3 * static_cast<unsigned>(N)] = {};
  for (int k = 0; k < N; ++k) {
    for (int axis = 0; axis < operands[k].rank; ++axis)
      has[k] |= operands[k].extent[axis] != 1 ? only(made.inputs[k][axis]) : 0;
  }
  contraction_plan<N> plan(has, match.result.set(), match.extent);

  const auto add_step = [&](int a, int b, index_set kept, bool is_last) {
    einsum_step& step = made.steps[made.count];
    const index_set in_a = has[a];
    const index_set in_b = b == no_term ? 0 : has[b];
    const auto add_all = [&](index_set set) {
      for (; set != 0 && step.space.rank < max_rank; set &= set - 1) step.space.add(__builtin_ctzll(set));
      if (set != 0) match.fault = einsum_match::too_many_axes;
    };
    if (is_last) {
      step.space = match.result;
    } else {  // batch, rows and columns, as a matrix product would leave them
      for (const index_set sort : {in_a & in_b, in_a & ~in_b, in_b & ~in_a}) add_all(sort & kept);
    }
    step.a = a;
    step.b = b;
    step.rank = step.space.rank;
    step.is_matrix_product = (in_a ^ in_b) != 0;
    add_all((in_a | in_b) & ~kept);
    if (!match.size_fits(step.space)) match.fault = einsum_match::overflow;
    has[N + made.count] = kept;
    return N + made.count++;
  };

  int term[2 * static_cast<unsigned>(N)] = {};  // for each of the plan's numbers
  for (int k = 0; k < N; ++k)
    term[k] = N == 1 || plan.indices(k) != has[k] ? add_step(k, no_term, plan.indices(k), N == 1) : k;
  Strategy::order(plan);
  while (plan.count() > 1) plan.contract(0, 1);
  for (int k = 0; k < N - 1; ++k) {
    const auto& step = plan.step_at(k);
    term[N + k] = add_step(term[step.first], term[step.second], step.kept, k == N - 2);
  }
}

}  // namespace shapecast::detail
