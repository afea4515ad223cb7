// Gives a reduction's source its kernels, or computes one element of it.
#pragma once

#include "shapecast/cpu/driver/bind.hpp"
#include "shapecast/cpu/kernel/element.hpp"
#include "shapecast/cpu/source/reduce_source.hpp"
#include "shapecast/expr/reduce.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {

/// Held is the type in `totals`.
template <class Reducer, class T, class A, class Total, class Held = Total>
void finish_rows(const void* erased, const row_block& target, const row_block& origin, index_t rows, index_t length,
                 index_t span) {
  const row_block out = target;
  const row_block totals = origin;
  const Reducer reducer = *static_cast<const Reducer*>(erased);
  for (index_t row = 0; row < rows; ++row) {
    index_t i = 0;
    if constexpr (simd::packable<T>) {
      // Compilers vectorise a loop of fixed length, even at -O2.
      constexpr index_t group = 16;
      for (; out.step == sizeof(T) && totals.step == sizeof(Held) && i + group <= length; i += group) {
        T* to = out.at<T>(row) + i;
        const Held* from = totals.at<Held>(row) + i;
#ifndef __clang__
#pragma GCC ivdep
#endif
        for (index_t k = 0; k < group; ++k)
          write_value(to + k, reducer.template finish<A>(static_cast<const Total&>(from[k]), span));
      }
    }
    for (; i < length; ++i)
      write_value(out.at<T>(row, i),
                  reducer.template finish<A>(static_cast<const Total&>(*totals.at<Held>(row, i)), span));
  }
}

/// How many of an operand's last axes are known to be reduced.
template <class Chosen, class Child>
inline constexpr int last_reduced = [] {
  int count = 0;
  if constexpr (Chosen::is_static) {
    while (count < Chosen::count && contains(Chosen::set, shape_of<Child>::static_rank - 1 - count)) ++count;
  }
  return count;
}();

/// The inputs of a node's program that have only its last Rank axes, as the weights of a window do.
template <int Rank, class Context, class Node, class S = shape_of<Node>>
inline constexpr slot_mask slots_within = ranked_shape<S>&& S::static_rank <= Rank&& program_of<Context, Node>::slots <
                                                  64
                                              ? first_axes(program_of<Context, Node>::slots % 64)
                                              : 0;

template <int Rank, class Context, class S, class Op, class... Children>
requires(Rank > 0 && S::static_rank > Rank && place<map_node<S, Op, Children...>, Context>() == placement::fused)  //
    inline constexpr slot_mask slots_within<Rank, Context, map_node<S, Op, Children...>, S> = [] {
      using inner = inner_context<Context, Op, Children...>;
      slot_mask found = 0;
      int slot = 0;
      ((found |= slot < 64 ? slots_within<Rank, inner, Children> << slot : 0,
        slot += program_of<inner, Children>::slots),
       ...);
      return found;
    }();

template <class Reducer, class A>
const void* identity_in_memory() {
  if constexpr (number<A>) {
    static const A identity = Reducer::template identity<A>();
    return &identity;
  } else {
    std::byte* place = element_type_of<A>.scratch(1);
    write_value(reinterpret_cast<A*>(place), Reducer::template identity<A>());
    return place;
  }
}

template <class S, class Reducer, class Chosen, index_t Span, class Child>
source& make_source(const reduce_node<S, Reducer, Chosen, Span, Child>& node, context& shared) {
  using node_type = reduce_node<S, Reducer, Chosen, Span, Child>;
  using A = value_of<Child>;
  using Total = typename node_type::total;
  constexpr bool vector = reduces_packs<Reducer, A>;
  using where = fusion_context<shape_of<Child>::static_size, true, vector, !has_row_program<node_type>>;
  using operand_program = program_of<where, Child>;
  using program = applied_to<step_op<Reducer>, input<A>, operand_program>;

  auto& made = *scratch_new<reduce_source>(element_type_of<value_of<node_type>>, extents_of(node.shape()).data(),
                                           node.rank(), extents_of(node.child.shape()).data(), node.child.rank(),
                                           node.chosen.set, element_type_of<Total>, program::slots);
  reduction& how = made.how;
  how.identity = static_cast<const std::byte*>(identity_in_memory<Reducer, A>());
  binder to{shared, made.work.operands + 1, node.child.rank(), node.child.size()};
  to.add_memory(element_type_of<A>, how.identity, nullptr, nullptr, 0);
  const program* steps = scratch_new<program>(program{{}, {lower<where>(node.child, to)}, {}});
  how.merge = merge_rows<Reducer, Total, A, vector>;
  how.merge_totals = merge_rows < Reducer, Total, Total, vector && std::is_same_v < A, Total >> ;
  how.run_limit = run_limit<A, Total>;
  if constexpr (vector) {
    how.outer_reduce = {accumulate_packs<Reducer, program>, steps, wide_abi<program>::lanes, program::weight};
    if constexpr (constexpr slot_mask weights = slots_within<last_reduced<Chosen, Child>, where, Child>;
                  weights != 0 && stepping_inputs<program> != 0 &&
                  program::weight < static_cast<int>(cost::transcendental))
      how.outer_reduce.run = accumulate_weighted<Reducer, program, weights>;
    how.rows_per_step = sums_groups_apart<Reducer, A> ? row_group : 1;
    how.finish_copies = finishes_as_it_is<Reducer, A, Total>;
    allow_steps(made.work.operands + 1, stepping_inputs<program>);
    how.inner_reduce = reduce_packs<Reducer, Total, program>;
    if constexpr (Span == dyn || Span <= 4 * short_span)
      how.finish_partials = finish_rows<Reducer, value_of<node_type>, A, Total, A>;
    // Costly formulas are bound by arithmetic anyway.
    constexpr slot_mask columns = column_inputs<operand_program>::set;
    if constexpr (columns != 0 && program::slots <= 7 && (rank_bound<shape_of<Child>> >= 3) &&
                  program::weight < static_cast<int>(cost::transcendental)) {
      how.register_tiled = reduce_register_tile<Reducer, columns, program>;
      how.column_inputs = columns;
      how.table_width = table_packs * simd::register_bytes / program::lane_bytes;
      how.run_limit = smaller(how.run_limit, 256);
    }
  } else {
    how.outer_reduce = map_kernel<false>(*steps);
    how.inner_reduce = reduce_scalars<Reducer, Total, program>;
  }
  made.finish(std::addressof(node.reducer), finish_rows<Reducer, value_of<node_type>, A, Total>,
              identity_in_memory<Reducer, Total>());
  return made;
}

/// Reductions of the same axes of operands of one shape. Its elements are the first one's.
template <class First, class... Others>
class joint_reduction : public expression_base<joint_reduction<First, Others...>, shape_of<First>> {
 public:
  using value_type = value_of<First>;
  static constexpr node_traits traits = (First::traits | ... | Others::traits).looped(dyn);

  joint_reduction(value_of<Others>*... given_results, const First& given, const Others&... given_others)
      : first(given), others(&given_others...), results{reinterpret_cast<std::byte*>(given_results)...} {}
  decltype(auto) shape() const { return first.shape(); }

  friend source& make_source(const joint_reduction& node, context& shared) {
    auto& lead = static_cast<reduce_source&>(make_source(node.first, shared));
    auto** made = scratch_array<source*>(sizeof...(Others));
    boost::hana::unpack(node.others, [&, next = made](const Others*... each) mutable {
      ((*next++ = &make_source(*each, shared)), ...);
    });
    lead.lead(made, node.results, sizeof...(Others));
    return lead;
  }

  const First& first;
  boost::hana::basic_tuple<const Others*...> others;
  std::byte* results[sizeof...(Others)];  // row-major
};

/// Calls `visit(position, element)` for each of the Span elements that make the result at an index.
template <index_t Span, class Node, class Visit>
SHAPECAST_INLINE constexpr void for_each_reduced(const Node& node, axis_set reduced, const index_t* end, Visit visit) {
  const auto& extents = node.child.shape().extents();
#pragma GCC unroll 16
  for (index_t position = 0; position < Span; ++position) {
    auto index = extents;
    index_t rest = position;
    const index_t* own = end;
#pragma GCC unroll 8
    for (int axis = extents.size() - 1; axis >= 0; --axis) {
      if (node.rank() == extents.size() || !contains(reduced, axis)) index[axis] = *--own;
      if (!contains(reduced, axis)) continue;
      index[axis] = rest % extents[axis];
      rest /= extents[axis];
    }
    visit(position, element_at(node.child, index.end()));
  }
}

template <class S, class Reducer, class Chosen, index_t Span, class Child>
SHAPECAST_INLINE constexpr auto element_at(const reduce_node<S, Reducer, Chosen, Span, Child>& node,
                                           const index_t* end) {
  using A = value_of<Child>;
  using Total = typename reduce_node<S, Reducer, Chosen, Span, Child>::total;
  using running = std::conditional_t<(Span <= run_limit<A, Total>), A, Total>;
  running so_far = Reducer::template identity<running>();
  for_each_reduced<Span>(node, Chosen::set, end, [&](index_t /*position*/, const A& x) SHAPECAST_LAMBDA_INLINE {
    so_far = Reducer::step(so_far, static_cast<running>(x));
  });
  return node.reducer.template finish<A>(static_cast<Total>(so_far), Span);
}

}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
