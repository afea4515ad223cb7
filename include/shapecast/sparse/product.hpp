// Multiplies labelled sums, and decides which to add up first. einsum, matmul, `*` and networks all end here.
#pragma once

#include "shapecast/sparse/order.hpp"
#include "shapecast/sparse/outer.hpp"

namespace shapecast::detail {

template <class T>
struct labelled {
  terms<T> value;
  leg_list legs;
  double spent = 0;       // the entries that distributing has gone through so far
  bool is_bulky = false;  // scale factors have been multiplied into the entries

  shared_entries<T> total() const { return legs.size() > 1 ? expanded(value, legs, false).add_up() : value.add_up(); }

  void add_up() {
    is_bulky = is_bulky || value.is_scaled();
    value = terms<T>(total());
    spent = 0;
  }

  void add(labelled other) {
    value.add(relabel(std::move(other.value), other.legs, legs));
    spent += other.spent;
    is_bulky = is_bulky || other.is_bulky;
  }
};

inline constexpr index_t automatic_cap = 0;

struct product_options {
  order_function order = nullptr;
  index_t cap = automatic_cap;
  outlook ahead;
};

/// What an operation on a scale factor is taken to cost, in operations on a tensor's own entries.
template <class T>
inline constexpr double factor_cost = std::is_trivially_copyable_v<T> ? 1 : 16;

/// Whether to distribute over a sum, when each of its terms meets `partners` terms of other sums.
template <class T>
bool distributing_pays(const labelled<T>& sum, double partners, bool meets_bulky, const outlook& ahead) {
  const auto size = static_cast<double>(size_of_legs(sum.legs));
  const auto stored = static_cast<double>(sum.value.stored());
  const auto count = static_cast<double>(sum.value.count());
  const double growth = std::max(1.0, ahead.peak_size / size);
  const double final_size = ahead.final_size * partners;
  // Later: carry every term along, and scale what is left of it. Now: scale every term, and carry their sum along.
  const double carrying = stored * growth * partners * (meets_bulky ? factor_cost<T> : 1);
  const double later = sum.spent + carrying + factor_cost<T> * count * final_size;
  const double now = factor_cost<T> * (stored + std::min(stored, size) * growth);
  return final_size < size * growth && later < now;
}

/// Adds up sums, the longest first, until the product should be distributed over the rest.
template <class T>
void limit_terms(std::vector<labelled<T>>& factors, const product_options& options) {
  std::vector<keyed> sums;
  bool meets_bulky = false;
  for (std::size_t k = 0; k < factors.size(); ++k) {
    meets_bulky = meets_bulky || factors[k].is_bulky;
    if (factors[k].value.count() > 1) sums.push_back({static_cast<index_t>(factors[k].value.count()), k});
  }
  sort_keys(sums);
  std::vector<double> shorter(sums.size() + 1, 1);  // the product of the counts before each
  for (std::size_t i = 0; i < sums.size(); ++i) shorter[i + 1] = shorter[i] * static_cast<double>(sums[i].key);
  for (std::size_t i = sums.size(); i-- > 0;) {
    labelled<T>& sum = factors[sums[i].place];
    if (options.cap == automatic_cap ? distributing_pays(sum, shorter[i], meets_bulky, options.ahead)
                                     : shorter[i + 1] <= static_cast<double>(options.cap)) {
      return;
    }
    sum.add_up();
    meets_bulky = meets_bulky || sum.is_bulky;
  }
}

/// Keeping scale factors outside gains nothing once the entries are bulky anyway. They then go into the smallest
/// factor, if that has fewer entries than the result.
template <class T>
void absorb_scales(std::vector<labelled<T>>& factors, std::vector<shared_entries<T>>& scales, double result_size) {
  labelled<T>* smallest = factors.data();
  bool is_bulky = false;
  for (labelled<T>& own : factors) {
    if (own.value.count() > 1) return;
    is_bulky = is_bulky || own.is_bulky;
    if (own.value.stored() < smallest->value.stored()) smallest = &own;
  }
  if (!is_bulky || scales.empty() || static_cast<double>(smallest->value.stored()) >= result_size) return;
  for (shared_entries<T>& factor : scales) smallest->value.scale(std::move(factor));
  scales.clear();
  smallest->add_up();
}

/// Contracts every term of one sum with every term of the other. What multiplies a whole sum goes to `scales`.
template <class T>
labelled<T> contract_sums(labelled<T> a, labelled<T> b, const leg_list& legs, bool is_last,
                          std::vector<shared_entries<T>>& scales) {
  if (a.legs.empty() || a.value.count() < b.value.count()) std::swap(a, b);
  if (a.legs.empty() && !b.legs.empty()) std::swap(a, b);
  if (b.legs.empty()) {
    scales.push_back(b.value.add_up());
    return {relabel(std::move(a.value), a.legs, legs), legs, a.spent, a.is_bulky};
  }
  a.value.take_factors(scales);
  b.value.take_factors(scales);
  const bool is_distributed = a.value.count() > 1;
  const bool is_bulky = a.is_bulky || b.is_bulky;
  if (b.legs.size() > 1) b.value = expanded(b.value, b.legs, true);
  const std::size_t shared = select_legs(a.legs, b.legs, true).size();
  if (is_distributed && shared == 0 && b.value.count() == 1) {
    shared_entries<T> factor = b.value.add_up();
    if (factor == nullptr) return {{}, legs};
    outer_product<T> waiting{std::move(a.value), a.legs, std::move(factor), b.legs};
    return {terms<T>(shared_outer<T>(std::make_shared<outer_product<T>>(std::move(waiting)))), legs, a.spent, is_bulky};
  }
  if (a.legs.size() > 1 && !select_legs(a.legs, legs, true).empty()) a.value = expanded(a.value, a.legs, true);
  terms<T> made = b.value.rebuild([&](const shared_entries<T>& part) {
    const shared_entries<T> right = settled_entries(part);
    return right != nullptr ? contract_terms(a.value, a.legs, right, b.legs, legs, is_distributed && is_last)
                            : terms<T>();
  });
  const double spent = is_distributed ? a.spent + b.spent + static_cast<double>(a.value.stored()) : 0;
  return {std::move(made), legs, spent, is_bulky};
}

/// Takes diagonals, and sums over each index that only one factor has and the result lacks.
template <class T>
void reduce_factors(std::vector<labelled<T>>& factors, const leg_list& result) {
  std::vector<keyed> uses;
  for (const leg& own : result) uses.push_back({own.label, 0});
  for (const labelled<T>& factor : factors) {
    for (const leg& own : select_legs(factor.legs, {}, false)) uses.push_back({own.label, 0});
  }
  sort_keys(uses);
  for (labelled<T>& factor : factors) {
    leg_list needed;
    for (const leg& own : select_legs(factor.legs, {}, false)) {
      const auto [first, last] = find_key(uses, own.label);
      if (last - first > 1) needed.push_back(own);
    }
    factor.value = relabel(std::move(factor.value), factor.legs, needed);
    factor.legs = std::move(needed);
  }
}

/// The product of one or more factors, summed over the indices that `result` lacks. It may still be a sum.
template <class T>
labelled<T> multiply_all(std::vector<labelled<T>> given, const leg_list& result, const product_options& options) {
  const auto has_zero = [](const std::vector<labelled<T>>& some) {
    return std::any_of(some.begin(), some.end(), [](const labelled<T>& own) { return own.value.count() == 0; });
  };
  reduce_factors(given, result);
  if (has_zero(given)) return {{}, result};
  std::vector<labelled<T>> factors;
  std::vector<shared_entries<T>> scales;
  for (std::size_t k = 0; k < given.size(); ++k) {
    if (!given[k].legs.empty() || (k + 1 == given.size() && factors.empty())) {
      factors.push_back(std::move(given[k]));
    } else {
      scales.push_back(given[k].value.add_up());
      if (scales.back() == nullptr) return {{}, result};
    }
  }

  std::size_t last = 0;
  if (factors.size() > 1) {
    limit_terms(factors, options);
    const bool may_wait = options.cap == automatic_cap;
    absorb_scales(factors, scales, may_wait ? options.ahead.final_size : static_cast<double>(size_of_legs(result)));
    if (has_zero(factors)) return {{}, result};
    std::vector<factor_outline> outlines;
    outlines.reserve(factors.size());
    for (const labelled<T>& own : factors) outlines.push_back({own.legs, static_cast<index_t>(own.value.count())});
    const std::vector<product_step> steps = order_product(std::move(outlines), result, options.order);
    for (const product_step& step : steps) {
      last = step.first;
      factors[last] = contract_sums(std::move(factors[last]), std::move(factors[step.second]), step.legs,
                                    &step == &steps.back(), scales);
      if (factors[last].value.count() == 0) return {{}, result};
    }
  }
  labelled<T> made = std::move(factors[last]);
  made.value = relabel(std::move(made.value), made.legs, result);
  made.legs = result;
  for (std::size_t k = scales.size(); k-- > 0;) made.value.scale(std::move(scales[k]));
  return made;
}

/// The same, added up.
template <class T>
shared_entries<T> contract_all(std::vector<labelled<T>> factors, const leg_list& result, order_function order) {
  const auto size = static_cast<double>(size_of_legs(result));
  return multiply_all(std::move(factors), result, {order, automatic_cap, {size, size}}).total();
}

}  // namespace shapecast::detail
