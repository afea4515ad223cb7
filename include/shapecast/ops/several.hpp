// `assign` and `eval` of several results at once.
#pragma once

#include <tuple>

#include "shapecast/cpu/source/reduce.hpp"
#include "shapecast/cpu/source/several.hpp"
#include "shapecast/ops/elementwise.hpp"
#include "shapecast/ops/overlap.hpp"
#include "shapecast/tensor/tensor.hpp"

namespace shapecast {
namespace errors {

template <std::size_t Destinations, std::size_t Values>
struct destinations_and_values_differ_in_number;

}  // namespace errors

namespace detail {

template <class D, class E>
using result_check =
    first_mistake<write_check<D, std::remove_cvref_t<E>>,
                  std::conditional_t<indirect_destination<D>, mistake<destination_is_a_lazy_expression_try_eval>, int>>;

/// The first reason why the values cannot be written to the destinations, if any.
template <class... D, class... E>
constexpr auto several_check(const std::tuple<D...>* /*destinations*/, const std::tuple<E...>* /*values*/) {
  if constexpr (sizeof...(D) != sizeof...(E)) {
    return mistake<destinations_and_values_differ_in_number<sizeof...(D), sizeof...(E)>>{};
  } else {
    return first_mistake<result_check<D, E>..., int>{};
  }
}

template <class Destinations, class Values>
using several_check_t = decltype(several_check(static_cast<Destinations*>(nullptr), static_cast<Values*>(nullptr)));

inline namespace SHAPECAST_ISA {

template <class Leaf, class Out>
bool is_same_view(const Leaf& leaf, const Out& out) {
  bool same = static_cast<const void*>(leaf.data()) == out.data() && sizeof(value_of<Leaf>) == sizeof(value_of<Out>) &&
              leaf.shape() == out.shape();
  for (int axis = 0; same && axis < out.rank() && !(Leaf::is_contiguous && Out::is_contiguous); ++axis)
    same = strides_in(leaf)[axis] == strides_in(out)[axis];
  return same;
}

template <class A, class B>
bool have_an_element_in_common(const A& a, const B& b) {
  return range_in(a).overlaps(range_in(b)) && shares_memory(a, b);
}

/// Whether a tree reads each element of the destinations, if at all, only for the results at the same index.
template <class Node, class... Out>
bool reads_in_step(const Node& node, const Out&... out) {
  return all_leaves(node, [&](const auto& leaf, path way) {
    return (way == path::same_element && (is_same_view(leaf, out) || ...)) ||
           !(have_an_element_in_common(leaf, out) || ...);
  });
}

template <class Out>
bool has_distinct_elements([[maybe_unused]] const Out& out) {
  if constexpr (Out::is_contiguous) {
    return true;
  } else {
    return !may_repeat_elements(out.shape().extents().data(), out.strides().data(), out.rank());
  }
}

/// A destination, which is a view, and a node of its element type that broadcasts to it.
template <class Out, class Node>
struct result {
  static constexpr bool is_modest = statement<Out, Node>::is_modest;

  Out out;
  const Node& node;
};

template <class Out, class Node>
SHAPECAST_INLINE result<Out, Node> result_for(const Out& out, const Node& node) {
  return {out, node};
}

/// Returns false, with nothing written, unless one kernel can give every result.
template <bool Fresh, class Executor, class First, class... Rest>
bool share_loop(Executor on, const First& first, const Rest&... rest) {
  if (!((first.out.shape() == rest.out.shape()) && ...)) return false;
  if constexpr (!Fresh) {
    const auto is_safe = [&](const auto& own) {
      return has_distinct_elements(own.out) && reads_in_step(own.node, first.out, rest.out...);
    };
    if (!(is_safe(first) && ... && is_safe(rest))) return false;
  }
  const auto all = make_map(first.out.shape(), several_op{}, first.node, rest.node..., output_node(rest.out)...);
  run_planned(first.out, erase_node(all), all.shape(), on);
  return true;
}

/// The same for reductions, into new row-major arrays.
template <class Executor, class First, class... Rest>
bool share_pass(Executor on, const First& first, const Rest&... rest) {
  if (!((first.node.child.shape() == rest.node.child.shape() && first.node.chosen.set == rest.node.chosen.set &&
         first.node.rank() == rest.node.rank()) &&
        ...))
    return false;
  const joint_reduction<std::remove_cvref_t<decltype(first.node)>, std::remove_cvref_t<decltype(rest.node)>...> all(
      rest.out.data()..., first.node, rest.node...);
  run_planned(first.out, erase_node(all), all.shape(), on);
  return true;
}

template <class First, class... Rest>
inline constexpr bool may_be_equal = (accepted<equality_check<First, Rest>> && ...);

template <class... R>
inline constexpr bool may_share_loop = false;
template <class... Out, class... Node>
requires(sizeof...(Out) > 1 && !(result<Out, Node>::is_modest && ...) && (fuses<Node> || ...))  //
    inline constexpr bool may_share_loop<result<Out, Node>...> = may_be_equal<shape_of<Out>...> &&
                                                                 (simd::pack_element<value_of<Out>> && ...);

template <class... R>
inline constexpr bool may_share_pass = false;
template <class... Out, class... Node>
requires(sizeof...(Out) > 1 && (is_reduce_node<Node> && ...) && !(result<Out, Node>::is_modest && ...))  //
    inline constexpr bool may_share_pass<result<Out, Node>...> = may_be_equal<shape_of<decltype(Node::child)>...> &&
                                                                 (number<typename Node::total> && ...);

/// Each destination is row-major, has its node's shape, and is read by no node.
template <class Executor, class... R>
SHAPECAST_INLINE void evaluate_fresh(Executor on, const R&... results) {
  if constexpr (may_share_pass<R...>) {
    if (share_pass(on, results...)) return;
  }
  (evaluate<true>(results.out, results.node, on), ...);
}

/// Room for a node's elements: in itself if they are few, and otherwise in scratch.
template <class Node, class T = value_of<Node>, class S = shape_of<Node>>
class temporary {
 public:
  SHAPECAST_INLINE temporary(const Node& node, lazy_scratch& scratch) : shape_(node.shape()) {
    constexpr const element_type& type = element_type_of<T>;
    if constexpr (!is_local)
      elements_ = reinterpret_cast<T*>(scratch.open().take(node.size(), type.size, type.construct, type.destroy));
  }

  SHAPECAST_INLINE tensor_view<T, S> view() { return {unchecked{}, elements_, shape_}; }

 private:
  static constexpr bool is_local = static_node<Node> && S::static_size <= most_local_bytes / index_t{sizeof(T)};

  [[no_unique_address]] S shape_;
  std::conditional_t<is_local, T[static_cast<std::size_t>(is_local ? S::static_size : 1)], T*> elements_;
};

template <class First, class... Rest>
SHAPECAST_INLINE void check_apart(const First& first, const Rest&... rest) {
  check_not_stretched(first);
  if constexpr (sizeof...(Rest) > 0) {
    if ((have_an_element_in_common(first, rest) || ...))
      raise<std::invalid_argument>("two destinations of one assignment share memory");
    check_apart(rest...);
  }
}

template <class Executor, class... R>
SHAPECAST_INLINE void write_results(Executor on, const R&... results) {
  check_apart(results.out...);
  if constexpr (may_share_loop<R...>) {
    if (share_loop<false>(on, results...)) return;
  }
  lazy_scratch scratch;
  [&](auto&&... values) SHAPECAST_LAMBDA_INLINE {
    evaluate_fresh(on, result_for(values.view(), results.node)...);
    (evaluate<true>(results.out, values.view(), on), ...);
  }(temporary<std::remove_cvref_t<decltype(results.node)>>(results.node, scratch)...);
}

template <class... D, class... E, class Executor, std::size_t... I>
SHAPECAST_INLINE void write_several(const std::tuple<D...>& destinations, const std::tuple<E...>& values,
                                    [[maybe_unused]] Executor on, std::index_sequence<I...> /*results*/) {
  using std::get;
  (check_fit("cannot assign", operand_shape(get<I>(values)), "to", get<I>(destinations).shape(), write_mode<E>), ...);
  if constexpr ((on_device<D> || ...)) {
    write_several_on_device(destinations, values, on, std::index_sequence<I...>{});
  } else if constexpr (sizeof...(I) > 0) {
    write_results(on, result_for(memory_of(get<I>(destinations)), capture_as<value_of<D>>(get<I>(values)))...);
  }
}

template <class Executor, class... E>
SHAPECAST_INLINE auto eval_several(Executor on, const E&... e) {
  std::tuple<tensor<value_of<E>, shape_of<E>>...> made{tensor<value_of<E>, shape_of<E>>(e.shape(), uninitialized)...};
  const auto run = [&]<class... R>(const R&... results) SHAPECAST_LAMBDA_INLINE {
    if constexpr (may_share_loop<R...>) {
      if (share_loop<true>(on, results...)) return;
    }
    evaluate_fresh(on, results...);
  };
  std::apply([&](auto&... tensors) SHAPECAST_LAMBDA_INLINE { run(result_for(tensors.view(), capture(e))...); }, made);
  return made;
}

}  // namespace SHAPECAST_ISA

/// The first reason why these cannot be evaluated on the host, if any.
template <class... E>
using eval_check = first_mistake<trace_check<E>..., host_check<E>...>;

}  // namespace detail

inline namespace SHAPECAST_ISA {

/// Writes each value into its destination, as if all the values were read first. No two destinations may overlap.
template <expression... D, detail::operand_like... E>
requires detail::accepted<detail::several_check_t<std::tuple<D...>, std::tuple<E...>>> SHAPECAST_INLINE void assign(
    const std::tuple<D...>& destinations, const std::tuple<E...>& values) {
  detail::write_several(destinations, values, nullptr, std::index_sequence_for<D...>{});
}
template <expression... D, detail::operand_like... E>
error<typename detail::several_check_t<std::tuple<D...>, std::tuple<E...>>::why> assign(const std::tuple<D...>&,
                                                                                        const std::tuple<E...>&);

/// Evaluates expressions into a tuple of new tensors.
template <expression A, expression B, expression... More>
requires detail::accepted<detail::eval_check<A, B, More...>> SHAPECAST_INLINE auto eval(const A& a, const B& b,
                                                                                        const More&... more) {
  return detail::eval_several(nullptr, a, b, more...);
}
template <expression A, expression B, expression... More>
requires(detail::traced<A> || detail::traced<B> || (detail::traced<More> || ...) ||
         !(detail::on_device<A> || detail::on_device<B> ||
           (detail::on_device<More> ||
            ...))) error<typename detail::eval_check<A, B, More...>::why> eval(const A&, const B&, const More&...);

}  // namespace SHAPECAST_ISA
}  // namespace shapecast
