// Einstein summation, with subscripts that are known at compile time or at run time.
#pragma once

#include <array>

#include "shapecast/core/subscripts.hpp"
#include "shapecast/cpu/source/einsum.hpp"
#include "shapecast/ops/compare.hpp"
#include "shapecast/ops/einsum_errors.hpp"
#include "shapecast/ops/einsum_unfold.hpp"
#include "shapecast/plan/einsum_steps.hpp"

namespace shapecast {

namespace detail {

struct einsum_arithmetic {
  using multiply = multiply_op;
  using sum = product_sum_reducer;
};

/// The type that every operand is converted to, or a mistake.
template <class... E>
constexpr auto find_einsum_type() {
  if constexpr ((number<operand_value<E>> && ...)) {
    using T = promote_t<operand_type<E>...>;
    return std::conditional_t<promotes_silently<T, operand_type<E>...>,
                              mistake<silent_promotion_to_double<multiply_op, operand_value<E>..., try_astype>>,
                              std::type_identity<T>>{};
  } else {
    using T = typename decltype(find_common_value<operand_value<E>...>())::type;
    constexpr bool multiplies = sizeof...(E) == 1 || requires(const T& x) {
      { multiply_op::apply(x, x) } -> std::same_as<T>;
    };
    if constexpr (!multiplies || !(std::is_constructible_v<T, const operand_value<E>&> && ...)) {
      return mistake<operation_not_defined_for<multiply_op, operand_value<E>...>>{};
    } else {
      return std::conditional_t<reducer_for<product_sum_reducer, T>, std::type_identity<T>,
                                mistake<operation_not_defined_for<add_op, T, T>>>{};
    }
  }
}

template <int N>
struct parsed_terms : parsed_subscripts {
  constexpr explicit parsed_terms(std::string_view text) {
    parsed_subscripts::operator=(parse_subscripts(text, terms, N));
  }
  constexpr bool is_fine() const { return fault == syntax::fine && inputs == N; }

  einsum_term terms[static_cast<unsigned>(N)] = {};
};

template <subscripts Text, int N>
inline constexpr parsed_terms<N> parsed_text{Text.view()};

/// What a shape type says of an operand. Of an any_shape, only its subscripts say anything.
template <class Pool, class S>
constexpr einsum_operand static_operand([[maybe_unused]] const einsum_term& term) {
  einsum_operand made;
  if constexpr (ranked_shape<S>) {
    made = {Pool::template outline_of<S>};
  } else {
    for (int axis = 0; axis < term.count; ++axis) made.add(dyn);
  }
  return made;
}

template <class Pool, class S>
constexpr einsum_operand run_time_operand(const S& shape) {
  einsum_operand made{Pool::template outline_of<if_ranked<S>>, rigid_axes<S>};
  const auto& extents = shape.extents();
  made.rank = 0;
  for (int axis = 0; axis < shape.rank(); ++axis) made.add(extents[axis], ranked_shape<S> ? made.name[axis] : no_name);
  return made;
}

/// All that the subscripts and the shape types settle. With static shapes, that includes the steps.
template <subscripts Text, class Strategy, class... S>
struct einsum_rule {
  static constexpr int count = sizeof...(S);
  static constexpr bool is_static = (static_shape<S> && ...);
  using pool = pool_of<if_ranked<S>...>;
  static constexpr parsed_terms<count> parsed = parsed_text<Text, count>;
  static constexpr auto operands = [] {
    const einsum_term* term = parsed.terms;
    return std::array<einsum_operand, sizeof...(S)>{static_operand<pool, S>(*term++)...};
  }();
  static constexpr bool is_ranked = [] {
    int k = 0;
    return !parsed.result.has_ellipsis() || ((!parsed.terms[k++].has_ellipsis() || ranked_shape<S>)&&...);
  }();
  static constexpr auto planned = [] {
    std::pair<einsum_match, einsum_schedule<count>> made;
    made.first = match_subscripts(parsed.terms, parsed.result, operands.data(), count, made.second.inputs);
    if constexpr (is_static) {
      if (made.first.fault == einsum_match::fine) schedule_steps<Strategy>(made.first, operands.data(), made.second);
    }
    return made;
  }();
  static constexpr einsum_match match = planned.first;
  static constexpr outline result = [] {
    outline made;
    for (int axis = 0; axis < match.result.rank; ++axis)
      made.add(match.extent[match.result[axis]], match.name[match.result[axis]]);
    return made;
  }();
};

/// The schedule of an einsum_node whose shapes are all static.
template <class Rule>
struct fixed_schedule {
  static constexpr const auto& get() { return Rule::planned.second; }
  static constexpr index_t static_extent(int index) { return Rule::match.extent[index]; }
  static constexpr axis_set summed = ~Rule::match.result.set();
  static constexpr index_t depth = [] {
    index_t total = 1;
    for (int index = 0; index < Rule::match.count; ++index) {
      if (contains(summed, index) && product_overflows(total, Rule::match.extent[index], &total)) return dyn;
    }
    return total;
  }();
};

/// The schedule of an einsum of ranked operands, as if each run-time extent were a modest batch.
template <class Rule, class Strategy>
struct batch_schedule {
  static constexpr index_t batch = 16;

  static constexpr auto planned = [] {
    auto made = Rule::planned;
    auto operands = Rule::operands;
    for (index_t& extent : made.first.extent) extent = extent == dyn ? batch : extent;
    for (einsum_operand& operand : operands) {
      for (index_t& extent : operand.extent) extent = extent == dyn ? batch : extent;
    }
    schedule_steps<Strategy>(made.first, operands.data(), made.second);
    return made;
  }();

  /// Two operands have only one order. More have the best for any batch, if the rest of their work is little.
  static constexpr bool is_settled = [] {
    int batches = 0;
    for (int index = 0; index < Rule::match.count; ++index) {
      if (Rule::match.extent[index] == dyn) batches += contains(Rule::match.result.set(), index) ? 1 : 2;
    }
    return (Rule::count <= 2 || batches <= 1) && planned.first.fault == einsum_match::fine &&
           can_unfold(planned.second);
  }();

  static constexpr const auto& get() { return planned.second; }
  static constexpr index_t static_extent(int index) { return Rule::match.extent[index]; }

  const index_t* extents;  // of the indices
};

/// The result's shape type, or a mistake.
template <subscripts Text, class Strategy, class... S>
constexpr auto find_einsum_shape() {
  constexpr int count = sizeof...(S);
  constexpr parsed_subscripts parsed = parsed_text<Text, count>;
  using rule = einsum_rule<Text, Strategy, S...>;
  if constexpr (parsed.fault != syntax::fine) {
    using where = at_character<parsed.position, Text.text[parsed.position]>;
    return mistake<malformed_subscripts<where, syntax_words<parsed.fault>>>{};
  } else if constexpr (parsed.inputs != count) {
    return mistake<cannot_contract<operands_expected_and_given<parsed.inputs, count>>>{};
  } else if constexpr (rule::match.fault != einsum_match::fine) {
    return einsum_mistake<rule, typename rule::pool, S...>();
  } else if constexpr (!rule::is_ranked) {
    return any_shape{};
  } else if constexpr (constexpr merged alone = merge(rule::result, {}, stretch::both); alone.fault != merged::fine) {
    using name = typename rule::pool::template name<alone.name_from_end(alone.from_end)>;
    return mistake<cannot_contract<name_on_two_axes<name>>>{};
  } else {
    return lift<rule, typename rule::pool>{};
  }
}

/// Checks run-time extents, and orders the steps by them. Returns the result's extents.
template <class Strategy, int N>
SHAPECAST_NOINLINE constexpr index_array<> plan_einsum(std::string_view text, const parsed_terms<N>& parsed,
                                                       const einsum_operand* operands, const char* const* const* labels,
                                                       einsum_schedule<N>& made) {
  if (!parsed.is_fine()) fail_to_parse(text, parsed, N);
  einsum_match match = match_subscripts(parsed.terms, parsed.result, operands, N, made.inputs);
  if (match.fault == einsum_match::fine) schedule_steps<Strategy>(match, operands, made);
  if (match.fault != einsum_match::fine) fail_to_match(text, match, parsed.terms, operands, labels);
  return match.extents_along(match.result);
}

template <class S, class T, class Schedule, class... E>
SHAPECAST_INLINE constexpr auto make_einsum(const S& shape, const Schedule& schedule, E&&... e) {
  if constexpr ((half_float<operand_value<E>> || ...)) {
    using W = computed_t<T>;
    return rounded_to<T>(make_einsum<S, W>(shape, schedule, capture_unrounded<W>(SHAPECAST_FWD(e))...));
  } else if constexpr (number<T> && requires { requires can_unfold(Schedule::get()); }) {
    boost::hana::basic_tuple<std::remove_cvref_t<decltype(capture_as<T>(SHAPECAST_FWD(e)))>...> operands{
        capture_as<T>(SHAPECAST_FWD(e))...};
    const index_t* extents = nullptr;
    if constexpr (requires { schedule.extents; }) extents = schedule.extents;
    return unfolded_step<Schedule, sizeof...(E), Schedule::get().count - 1>::build(shape, extents, operands);
  } else {
    return einsum_node<S, einsum_arithmetic, Schedule,
                       std::remove_cvref_t<decltype(capture_as<T>(SHAPECAST_FWD(e)))>...>(
        shape, schedule, capture_as<T>(SHAPECAST_FWD(e))...);
  }
}

template <class S, class T, class Strategy, int N, class... E>
constexpr auto einsum_of_extents(std::string_view text, const parsed_terms<N>& parsed, E&&... e) {
  using pool = pool_of<if_ranked<operand_shape_t<E>>...>;
  const einsum_operand operands[] = {run_time_operand<pool>(operand_shape(e))...};
  const char* const* const labels[] = {operand_shape_t<E>::labels()...};
  einsum_schedule<N> schedule;
  const index_array<> extents = plan_einsum<Strategy>(text, parsed, operands, labels, schedule);
  return make_einsum<S, T>(S(unchecked{}, extents.data(), extents.size()), schedule, SHAPECAST_FWD(e)...);
}

/// The extent of each index, where some operand is stretched or does not fit.
template <class Strategy, int N, class... S>
SHAPECAST_NOINLINE constexpr void match_extents(std::string_view text, const parsed_terms<N>& parsed, index_t* extents,
                                                S... shapes) {
  const einsum_operand operands[] = {run_time_operand<pool_of<S...>>(shapes)...};
  const char* const* const labels[] = {S::labels()...};
  einsum_schedule<N> schedule;
  plan_einsum<Strategy>(text, parsed, operands, labels, schedule);
  for (int index = 0; index < schedule.indices.count; ++index) extents[index] = schedule.indices.extent[index];
}

template <class S, class T, class Rule, class Strategy, class... E>
SHAPECAST_INLINE constexpr auto einsum_of_batch(std::string_view text, E&&... e) {
  index_t extents[Rule::match.count + 1] = {};
  bool agree = true;
  for (const bool checks : {false, true}) {
    const einsum_axes* axes = Rule::planned.second.inputs;
    const auto meet = [&](const auto& shape, const einsum_axes& own) SHAPECAST_LAMBDA_INLINE {
      for (int axis = 0; axis < shape.rank(); ++axis) {
        if (shape.static_extents[axis] == 1 && Rule::match.extent[own[axis]] != 1) continue;
        agree = agree && (!checks || extents[own[axis]] == shape.extents()[axis]);
        extents[own[axis]] = shape.extents()[axis];
      }
    };
    (meet(operand_shape(e), *axes++), ...);
  }
  if (!agree || !size_fits(extents, Rule::match.count))
    match_extents<Strategy>(text, Rule::parsed, extents, operand_shape_t<E>(operand_shape(e))...);
  index_t own[S::static_rank + 1] = {};
  for (int axis = 0; axis < S::static_rank; ++axis) own[axis] = extents[Rule::match.result[axis]];
  return make_einsum<S, T>(S(unchecked{}, own, S::static_rank), batch_schedule<Rule, Strategy>{extents},
                           SHAPECAST_FWD(e)...);
}

/// A user's strategy may want to see the real extents.
template <subscripts Text, class Strategy, class T, class... S>
concept has_batch_schedule = number<T> &&(ranked_shape<S>&&...) &&
                             (sizeof...(S) <= 2 || std::is_same_v<Strategy, fewest_operations>)&&batch_schedule<
                                 einsum_rule<Text, Strategy, S...>, fewest_operations>::is_settled;

template <subscripts Text, contraction_strategy Strategy, operand_like... E>
SHAPECAST_INLINE constexpr auto static_einsum([[maybe_unused]] E&&... e) {
  using S = decltype(find_einsum_shape<Text, Strategy, operand_shape_t<E>...>());
  using element_type = decltype(find_einsum_type<E...>());
  if constexpr (refused<S> || refused<element_type>) {
    return first_mistake<S, element_type>{};
  } else if constexpr ((static_shape<operand_shape_t<E>> && ...)) {
    using schedule = fixed_schedule<einsum_rule<Text, Strategy, operand_shape_t<E>...>>;
    return make_einsum<S, typename element_type::type>(S{}, schedule{}, SHAPECAST_FWD(e)...);
  } else if constexpr (has_batch_schedule<Text, Strategy, typename element_type::type, operand_shape_t<E>...>) {
    return einsum_of_batch<S, typename element_type::type, einsum_rule<Text, Strategy, operand_shape_t<E>...>,
                           fewest_operations>(Text.view(), SHAPECAST_FWD(e)...);
  } else {
    return einsum_of_extents<S, typename element_type::type, Strategy>(
        Text.view(), parsed_text<Text, int{sizeof...(E)}>, SHAPECAST_FWD(e)...);
  }
}

template <contraction_strategy Strategy, operand_like... E>
constexpr auto run_time_einsum([[maybe_unused]] std::string_view text, [[maybe_unused]] E&&... e) {
  using element_type = decltype(find_einsum_type<E...>());
  if constexpr (refused<element_type>) {
    return element_type{};
  } else {
    return einsum_of_extents<any_shape, typename element_type::type, Strategy>(
        text, parsed_terms<int{sizeof...(E)}>(text), SHAPECAST_FWD(e)...);
  }
}

}  // namespace detail

/// `einsum<"ij,jk->ik">(a, b)`: checked at compile time, as far as the shape types go. It keeps extents and names.
SHAPECAST_LAZY((subscripts Text, contraction_strategy Strategy = fewest_operations, detail::operand_like E,
                detail::operand_like... More),
               einsum, E, e, (, More&&... more),
               detail::static_einsum<Text, Strategy>(SHAPECAST_FWD(e), SHAPECAST_FWD(more)...));

/// `einsum("ij,jk->ik", a, b)`: throws shape_error for a mistake. The result has `any_shape`.
SHAPECAST_CHECKED((contraction_strategy Strategy = fewest_operations, detail::operand_like E,
                   detail::operand_like... More),
                  einsum, (std::string_view text, E&& e, More&&... more),
                  detail::run_time_einsum<Strategy>(text, SHAPECAST_FWD(e), SHAPECAST_FWD(more)...));

}  // namespace shapecast
