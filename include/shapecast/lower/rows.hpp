// Row programs. Where the last axes of a tree are static, as in a batch of points or of softmaxes, a few rows of it are
// a small static tree of their own.
#pragma once

#include "shapecast/lower/stages.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {

/// For each axis of a node, the axis of the root that it follows one to one, if that is cut. Each takes four bits, as
/// g++ 12 crashes on a class here.
using followed_axes = unsigned;

constexpr followed_axes following(int axis, int root_axis) { return static_cast<unsigned>(root_axis + 1) << 4 * axis; }
/// Or no_axis.
constexpr int followed_at(followed_axes followed, int axis) { return static_cast<int>(followed >> 4 * axis & 15) - 1; }

constexpr axis_set set_of(followed_axes followed) {
  axis_set found = 0;
  for (; followed != 0; followed >>= 4) found |= only(followed_at(followed, 0) + 1) >> 1;
  return found;
}

/// Those of an operand that is broadcast to a node of this rank.
template <class S>
constexpr followed_axes followed_by(followed_axes above, int rank) {
  followed_axes made = 0;
  if constexpr (ranked_shape<S>) {
    for (int axis = 0; axis < S::static_rank && S::static_rank <= rank; ++axis)
      made |= S::static_extents[axis] == 1 ? 0 : following(axis, followed_at(above, rank - S::static_rank + axis));
  }
  return made;
}

/// A block of S has Rows steps of axis `Depth - 1`, one of each axis before that, and all of the others. The last two
/// bound a product's multiply-adds in one step: where the step has several results, and where it has one.
template <class S, int Depth, index_t Rows, index_t MostProducts, index_t LongestDot>
struct row_cut {
  static constexpr int depth = Depth;
  static constexpr index_t rows = Rows, most_products = MostProducts, longest_dot = LongestDot;
  static constexpr followed_axes of_root = [] {
    followed_axes made = 0;
    for (int axis = 0; axis < Depth; ++axis) made |= S::static_extents[axis] == 1 ? 0 : following(axis, axis);
    return made;
  }();
};

/// Whether a tree has two operands, each of which is stretched along an axis of the other.
template <class Node>
inline constexpr bool has_outer_product = false;
template <class S, class Op, class... Children>
inline constexpr bool has_outer_product<map_node<S, Op, Children...>> = (has_outer_product<Children> || ...) ||
                                                                        (!std::is_same_v<shape_of<Children>, S> && ...);

/// What stands for the block of a node that has none.
struct no_block {};
template <class... Block>
concept are_blocks = (!std::is_same_v<Block, no_block> && ...);

/// Memory that the statement does not write.
template <class T, class S, class Strides, index_t Advance>
struct block_leaf : local_leaf<T, S> {
  using static_strides = Strides;
  static constexpr bool is_contiguous = false;

  // To the next block, in elements.
  [[no_unique_address]] std::conditional_t<Advance == dyn, index_t, known<Advance>> advance{};
};

template <expression Leaf>
SHAPECAST_INLINE auto strides_in(const Leaf& leaf) {
  if constexpr (known_contiguous<Leaf>) {
    return row_major_strides(leaf.shape().extents());
  } else {
    return leaf.strides();
  }
}

template <class Formula>
struct shifted_formula {
  template <class I>
  SHAPECAST_INLINE auto operator()(I i) const {
    return formula(static_cast<I>(i + first));
  }

  Formula formula;
  index_t first;
  index_t advance;
};

template <class Node>
SHAPECAST_INLINE void move_to_next_block([[maybe_unused]] Node& node) {
  if constexpr (requires { node.advance; }) {
    node.elements += node.advance;
  } else if constexpr (requires { node.formula; }) {
    node.formula.first += node.formula.advance;
  } else {
    for_each_operand(node, [](auto& operand) SHAPECAST_LAMBDA_INLINE { move_to_next_block(operand); });
  }
}

struct block_start {
  const index_t* index;       // of the root
  bool is_stretched = false;  // some leaf has one row where the block's type has several, so the block is of no use
  bool is_shifted = false;    // by a view, so the block of a let above holds other rows
};

/// `of(node, first)` is the block that starts there. Open: the names that lets above have bound.
template <class Cut, followed_axes Followed = Cut::of_root, class... Open>
class row_block_maker {
  /// Otherwise several blocks would compute the same thing.
  static constexpr bool follows_all = set_of(Followed) == set_of(Cut::of_root);
  static constexpr bool follows_root = Followed == Cut::of_root;

  /// Each block may repeat a little work.
  template <class Node>
  static constexpr bool may_compute = follows_all ||
                                      (static_node<Node> &&
                                       shape_of<Node>::static_size <= most_scalar_work / 4 / (Node::traits.work + 1));

  static constexpr index_t extent_at(int axis, index_t whole) {
    return followed_at(Followed, axis) == no_axis          ? whole
           : followed_at(Followed, axis) == Cut::depth - 1 ? Cut::rows
                                                           : 1;
  }
  template <class S, int... Axis>
  static auto list_extents(simd::indices<Axis...>) -> shape<extent_at(Axis, S::static_extents[Axis])...>;
  template <class S>
  using block_shape = decltype(list_extents<S>(simd::make_indices<S::static_rank>{}));

  template <class Child, int Rank>
  using operand = row_block_maker<Cut, followed_by<shape_of<Child>>(Followed, Rank), Open...>;

 public:
  template <class Node, class S = shape_of<Node>>
  SHAPECAST_INLINE static auto of([[maybe_unused]] const Node& node, [[maybe_unused]] block_start& first) {
    if constexpr (!ranked_shape<S> || S::static_rank > most_static_axes || !number<value_of<Node>>) {
      return no_block{};
    } else if constexpr (block_shape<S>::static_size <= 0) {
      return no_block{};
    } else if constexpr (requires { make(node, first, block_shape<S>{}); }) {
      return make(node, first, block_shape<S>{});
    } else {
      return no_block{};
    }
  }

 private:
  template <class T, class B>
  SHAPECAST_INLINE static auto make(const scalar_node<T>& node, block_start& /*first*/, B /*block*/) {
    return node;
  }

  template <class Leaf, class B, int... Axis>
  static auto list_strides(simd::indices<Axis...>)
      -> strides<(B::static_extents[Axis] == 1 ? 0 : stride_at<strides_of<Leaf>>(Axis))...>;

  template <class Strides>
  static constexpr index_t rows_stride(int rank) {
    index_t found = 0;
    for (int axis = 0; axis < rank; ++axis)
      found += followed_at(Followed, axis) == Cut::depth - 1 ? Strides::values[axis] : 0;
    return found;
  }

  template <stored_expression Leaf, class B,
            class Strides = decltype(list_strides<Leaf, B>(simd::make_indices<B::static_rank>{}))>
  requires Strides::is_static SHAPECAST_INLINE static auto make(const Leaf& leaf, block_start& first, B /*block*/) {
    index_t offset = 0;
    index_t advance = 0;
#pragma GCC unroll 8
    for (int axis = 0; axis < B::static_rank; ++axis) {
      if (followed_at(Followed, axis) == no_axis) continue;
      if (leaf.shape().extents()[axis] == 1) {
        first.is_stretched = first.is_stretched || B::static_extents[axis] > 1;
        continue;
      }
      const index_t known = stride_at<strides_of<Leaf>>(axis), stride = known != dyn ? known : strides_in(leaf)[axis];
      offset += first.index[followed_at(Followed, axis)] * stride;
      advance += followed_at(Followed, axis) == Cut::depth - 1 ? Cut::rows * stride : 0;
    }
    // A stretched leaf makes blocks of several rows useless, so their advance is a constant.
    constexpr index_t fixed = Cut::rows > 1 ? Cut::rows * rows_stride<Strides>(B::static_rank) : dyn;
    block_leaf<value_of<Leaf>, B, Strides, fixed> made{local_leaf<value_of<Leaf>, B>(leaf.data() + offset)};
    if constexpr (fixed == dyn) made.advance = advance;
    return made;
  }

  template <index_t N, class Formula, class B>
  requires(N != dyn && N <= INT32_MAX && (follows_all || !costly_formula<Formula>))
      SHAPECAST_INLINE static auto make(const generator_node<N, Formula>& node, block_start& first, B block) {
    constexpr int root = followed_at(Followed, 0);
    return generator_node(block, shifted_formula<Formula>{node.formula, root == no_axis ? 0 : first.index[root],
                                                          root == Cut::depth - 1 ? Cut::rows : 0});
  }

  template <class S, class Op, class... Children, class B>
  requires(may_compute<map_node<S, Op, Children...>> || Op::weight < cost::division)
      SHAPECAST_INLINE static auto make(const map_node<S, Op, Children...>& node, block_start& first, B block) {
    return boost::hana::unpack(node.children, [&](const Children&... children) SHAPECAST_LAMBDA_INLINE {
      if constexpr (are_blocks<decltype(operand<Children, S::static_rank>::of(children, first))...>) {
        return make_map(block, node.op, operand<Children, S::static_rank>::of(children, first)...);
      } else {
        return no_block{};
      }
    });
  }

  /// Long sums over every pair of two operands' rows are best in the driver's register tiles.
  template <class Node>
  static constexpr bool is_register_tiled = Cut::depth > 1 && has_outer_product<Node>;

  static constexpr followed_axes with_axes_back(axis_set dropped) {
    followed_axes made = 0;
    for (int axis = 0, own = 0; axis < most_static_axes; ++axis)
      made |= contains(dropped, axis) ? 0 : following(axis, followed_at(Followed, own++));
    return made;
  }

  template <class S, class Reducer, class Chosen, index_t Span, class Child, class B>
  requires(
      may_compute<reduce_node<S, Reducer, Chosen, Span, Child>>&& Chosen::is_static&& shape_of<Child>::static_rank <=
          most_static_axes &&
      !(Span >= 8 && is_register_tiled<Child>))
      SHAPECAST_INLINE static auto make(const reduce_node<S, Reducer, Chosen, Span, Child>& node, block_start& first,
                                        B block) {
    constexpr axis_set dropped = S::static_rank == shape_of<Child>::static_rank ? 0 : Chosen::set;
    using below = row_block_maker<Cut, with_axes_back(dropped), Open...>;
    using child = decltype(below::of(node.child, first));
    if constexpr (are_blocks<child>) {
      return reduce_node<B, Reducer, Chosen, Span, child>(block, node.reducer, node.chosen,
                                                          below::of(node.child, first));
    } else {
      return no_block{};
    }
  }

  template <class S, class Space, class A, class B, class Block>
  requires(may_compute<contract_node<S, Space, A, B>>&& Space::static_rank <= most_static_axes)
      SHAPECAST_INLINE static auto make(const contract_node<S, Space, A, B>& node, block_start& first, Block block) {
    using a = decltype(of(node.a, first));
    using b = decltype(of(node.b, first));
    if constexpr (are_blocks<a, b>) {
      constexpr index_t each =
          block_shape<Space>::static_size / (contains(set_of(Followed), Cut::depth - 1) ? Cut::rows : 1);
      if constexpr (each <= (Cut::depth < S::static_rank ? Cut::most_products : Cut::longest_dot)) {
        return contract_node<Block, block_shape<Space>, a, b>(block, {}, of(node.a, first), of(node.b, first));
      } else {
        return no_block{};
      }
    } else {
      return no_block{};
    }
  }

  /// The driver's pairs share the loads of their halves.
  template <class S, class... Children, class B>
  SHAPECAST_INLINE static auto make(const join_node<S, false, Children...>& node, block_start& first, B block) {
    return boost::hana::unpack(node.children, [&](const Children&... children) SHAPECAST_LAMBDA_INLINE {
      if constexpr (!are_blocks<decltype(operand<Children, S::static_rank>::of(children, first))...>) {
        return no_block{};
      } else if constexpr ((0 + ... +
                            shape_of<decltype(operand<Children, S::static_rank>::of(children, first))>::static_size) !=
                           B::static_size) {
        return no_block{};  // it joins along a cut axis
      } else {
        return join_node<B, false, decltype(operand<Children, S::static_rank>::of(children, first))...>(
            block, node.axis, operand<Children, S::static_rank>::of(children, first)...);
      }
    });
  }

  /// Whether each cut axis of a view is stretched, or is one axis of its operand that no other moves along.
  template <class Steps>
  static constexpr bool passes_through() {
    for (int axis = 0; axis < Steps::rank; ++axis) {
      const mapped_axis own = Steps::at[axis];
      if (own.step == dyn) return false;
      if (followed_at(Followed, axis) == no_axis || own.from == no_axis) continue;
      int uses = 0;
      for (int other = 0; other < Steps::rank; ++other)
        uses += Steps::at[other].from == own.from || Steps::at[other].also == own.from ? 1 : 0;
      if (own.step != 1 || own.also != no_axis || uses > 1) return false;
    }
    return true;
  }

  template <class Steps>
  static constexpr followed_axes followed_through() {
    followed_axes made = 0;
    for (int axis = 0; axis < Steps::rank; ++axis) {
      if (Steps::at[axis].from != no_axis && followed_at(Followed, axis) != no_axis)
        made |= following(Steps::at[axis].from, followed_at(Followed, axis));
    }
    return made;
  }

  template <class Steps, class B, int... Axis>
  static auto list_steps(simd::indices<Axis...>) -> axis_steps<mapped_axis{
      B::static_extents[Axis], Steps::at[Axis].step, Steps::at[Axis].from, Steps::at[Axis].also}...>;

  template <class S, class Child, bool Repeats, class Map, class B, class Steps = typename Map::pattern,
            int FromRank = shape_of<Child>::static_rank>
  requires(Steps::rank >= 0 && FromRank <= most_static_axes && passes_through<Steps>() &&
           followed_by<shape_of<Child>>(followed_through<Steps>(), FromRank) == followed_through<Steps>())
      SHAPECAST_INLINE static auto make(const view_node<S, Child, Repeats, Map>& node, block_start& first, B block) {
    using below = row_block_maker<Cut, followed_through<Steps>(), Open...>;
    using child = decltype(below::of(node.child, first));
    if constexpr (are_blocks<child>) {
      static_map<FromRank, decltype(list_steps<Steps, B>(simd::make_indices<B::static_rank>{}))> map{node.map.start};
      index_t index[most_static_axes] = {};
      block_start moved{index, false, first.is_shifted};
      // One row of a longer operand may be stretched, which its leaves cannot see.
#pragma GCC unroll 8
      for (int axis = 0; axis < B::static_rank; ++axis) {
        moved.is_stretched =
            moved.is_stretched || (followed_at(Followed, axis) != no_axis && Steps::at[axis].from != no_axis &&
                                   node.extent(axis) == 1 && node.child.extent(Steps::at[axis].from) != 1);
      }
#pragma GCC unroll 8
      for (int axis = 0; axis < FromRank; ++axis) {
        if (const int root = followed_at(followed_through<Steps>(), axis); root != no_axis) {
          moved.is_shifted = moved.is_shifted || map.start[axis] != 0;
          index[root] = first.index[root] + std::exchange(map.start[axis], 0);
        }
      }
      view_node<B, child, Repeats, decltype(map)> made(block, map, below::of(node.child, moved));
      first.is_stretched = first.is_stretched || moved.is_stretched;
      return made;
    } else {
      return no_block{};
    }
  }

  template <class S, class T, class B>
  requires(follows_root && (std::is_same_v<name_node<S, T, false>, Open> || ...))
      SHAPECAST_INLINE static auto make(const name_node<S, T, false>& name, block_start& first, B block) {
    first.is_stretched = first.is_stretched || first.is_shifted;
    return name_node<B, T, false>(block, name.id, {});
  }

  template <class Value, class Body, class B>
  requires(follows_root&& followed_by<shape_of<Value>>(Followed, shape_of<Body>::static_rank) == Followed)
      SHAPECAST_INLINE static auto make(const let_node<Value, Body>& node, block_start& first, B /*block*/) {
    using inside = row_block_maker<Cut, Followed, name_node<shape_of<Value>, value_of<Value>, false>, Open...>;
    using value_block = decltype(of(node.value, first));
    using body_block = decltype(inside::of(node.body, first));
    if constexpr (are_blocks<value_block, body_block>) {
      // A value that nothing reads may have other rows than the body.
      for (int axis = 0; axis < Cut::depth; ++axis)
        first.is_stretched =
            first.is_stretched || (node.value.extent(axis) != 1 && node.value.extent(axis) < node.extent(axis));
      value_block value = of(node.value, first);
      return let_node<value_block, body_block>(node.id, value,
                                               [&]() SHAPECAST_LAMBDA_INLINE { return inside::of(node.body, first); });
    } else {
      return no_block{};
    }
  }
};

template <class Node, class Cut>
using row_block_of = decltype(row_block_maker<Cut>::of(std::declval<const Node&>(), std::declval<block_start&>()));

}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
