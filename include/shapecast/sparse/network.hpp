// Tensors with labelled indices, joined by products and sums at run time.
#pragma once

#include "shapecast/sparse/graph.hpp"
#include "shapecast/sparse/product.hpp"
#include "shapecast/sparse/sparse_tensor.hpp"

namespace shapecast {
namespace detail {

/// No two nodes get the same one, so a handle from another network is always caught.
inline std::size_t next_node_stamp() {
  static std::size_t last = 0;
  return __atomic_add_fetch(&last, 1, __ATOMIC_RELAXED);
}

}  // namespace detail

/// The cap under which every product is distributed.
inline constexpr index_t no_cap = PTRDIFF_MAX;

/// Each function that makes a node checks its indices, and throws before it changes anything.
template <ring T>
class network {
 public:
  /// A handle, which is good in the network that made it and in later copies of that. It may be used many times.
  class node {
    friend network;
    std::size_t place_ = 0;
    std::size_t stamp_ = 0;
  };

  /// A sparse tensor, a lazy sum or a dense expression, with an index for each axis. One given twice is summed over.
  template <detail::array_for<T> E>
  node tensor(const E& e, const std::vector<std::string>& indices) {
    return leaf(detail::terms_as<T>(e), graph_.label(indices, detail::shown(e.shape())));
  }

  template <detail::scalar_for<T> C>
  node scalar(const C& value) {
    return leaf(detail::terms_as<T>(value), {});
  }

  /// An index that two factors have is summed over, and is then unknown outside the product.
  node product(const std::vector<node>& factors) { return add(graph_.product(places_of(factors)), {}); }

  /// The terms must have the same free indices, in any order.
  node sum(const std::vector<node>& terms) { return add(graph_.sum(places_of(terms)), {}); }

  /// The number of nodes.
  index_t size() const { return static_cast<index_t>(graph_.size()); }

  /// The free indices, in the order in which they first appear.
  std::vector<std::string> indices(node root) const {
    std::vector<std::string> names;
    for (const detail::leg& own : graph_[place_of(root)].free) names.push_back(graph_.name(own));
    return names;
  }

  /// Distributes each product that then has at most this many terms. 1 adds up every sum before it is contracted.
  void set_cap(index_t terms) {
    if (terms < 1) detail::fail<std::invalid_argument>("network: the cap must be at least 1, but is ", terms);
    cap_ = terms;
  }
  /// Back to the default, which distributes where it estimates that to pay.
  void reset_cap() { cap_ = detail::automatic_cap; }

  /// The value of a node, whose axes are its `indices`.
  template <contraction_strategy Strategy = fewest_operations>
  sparse_tensor<T> evaluate(node root) const {
    return run(place_of(root), graph_[place_of(root)].free, detail::order_by<Strategy>);
  }
  /// With the axes in another order.
  template <contraction_strategy Strategy = fewest_operations>
  sparse_tensor<T> evaluate(node root, const std::vector<std::string>& order) const {
    return run(place_of(root), graph_.arrange(place_of(root), order), detail::order_by<Strategy>);
  }

 private:
  struct content {
    std::size_t stamp;
    detail::terms<T> value;  // of a leaf
    detail::leg_list legs;
  };

  std::size_t place_of(node given) const {
    if (given.place_ >= graph_.size() || contents_[given.place_].stamp != given.stamp_)
      detail::fail<std::invalid_argument>("network: the node is not from this network");
    return given.place_;
  }
  std::vector<std::size_t> places_of(const std::vector<node>& nodes) const {
    std::vector<std::size_t> places;
    places.reserve(nodes.size());
    for (const node own : nodes) places.push_back(place_of(own));
    return places;
  }

  node leaf(detail::terms<T> value, detail::leg_list legs) {
    detail::graph_node made{detail::node_kind::leaf, {}, graph_.unpaired(legs), std::max(1.0, double(value.count()))};
    return add(std::move(made), {0, std::move(value), std::move(legs)});
  }

  node add(detail::graph_node made, content held) {
    node handle;
    handle.place_ = graph_.size();
    handle.stamp_ = held.stamp = detail::next_node_stamp();
    contents_.resize(graph_.size() + 1);
    contents_.back() = std::move(held);
    graph_.add(std::move(made));
    return handle;
  }

  sparse_tensor<T> run(std::size_t root, const detail::leg_list& legs, detail::order_function order) const {
    std::vector<detail::node_demand> demands = graph_.demands(root);
    std::vector<detail::labelled<T>> values(root + 1);
    const auto use = [&](std::size_t k) { return --demands[k].uses == 0 ? std::move(values[k]) : values[k]; };
    for (std::size_t k = 0; k <= root; ++k) {
      if (demands[k].uses == 0) continue;
      const detail::graph_node& own = graph_[k];
      if (own.kind == detail::node_kind::leaf) {
        values[k] = {detail::relabel(contents_[k].value, contents_[k].legs, own.free), own.free};
      } else if (own.kind == detail::node_kind::sum) {
        values[k].legs = own.free;
        for (const std::size_t child : own.children) values[k].add(use(child));
      } else {
        std::vector<detail::labelled<T>> factors;
        factors.reserve(own.children.size());
        for (const std::size_t child : own.children) factors.push_back(use(child));
        values[k] = detail::multiply_all(std::move(factors), own.free, {order, cap_, demands[k].ahead});
      }
      // Copies of a shared sum would repeat its work, and could double at every level.
      if (demands[k].uses > 1 && (values[k].value.count() > 1 || own.free.empty())) values[k].add_up();
    }
    detail::labelled<T> result{{}, legs};
    result.add(std::move(values[root]));
    const detail::index_array<> extents = detail::extents_of(legs);
    return detail::make_sparse<T>(any_shape(detail::unchecked{}, extents.data(), extents.size()), result.total());
  }

  detail::network_graph<> graph_;
  std::vector<content> contents_;
  index_t cap_ = detail::automatic_cap;
};

}  // namespace shapecast
