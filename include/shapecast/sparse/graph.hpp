// The structure of a network, without its entries: nodes, their free indices, and the errors in them.
#pragma once

#include <string>

#include "shapecast/shape/dims.hpp"
#include "shapecast/sparse/legs.hpp"

namespace shapecast::detail {

enum class node_kind { leaf, product, sum };

/// A node's children come before it, so loops over the list replace recursion.
struct graph_node {
  node_kind kind = node_kind::leaf;
  std::vector<std::size_t> children;
  leg_list free;
  double width = 1;  // its terms, were every product distributed
};

/// What evaluating one root needs to know of a node.
struct node_demand {
  std::size_t uses = 0;
  outlook ahead;
};

SHAPECAST_ON_DEMAND class network_graph {
 public:
  const graph_node& operator[](std::size_t k) const { return nodes_[k]; }
  std::size_t size() const { return nodes_.size(); }
  const std::string& name(const leg& own) const { return names_[static_cast<std::size_t>(own.label)]; }

  leg_list label(const std::vector<std::string>& indices, shape_text shape) {
    if (indices.size() != static_cast<std::size_t>(shape.rank)) {
      message out;
      out << "network: a tensor of shape " << shape << " cannot take the indices (";
      for (const std::string& index : indices) out << (&index == indices.data() ? "" : ", ") << index.c_str();
      raise<shape_error>((out << ")").c_str());
    }
    leg_list legs;
    for (int axis = 0; axis < shape.rank; ++axis)
      legs.push_back({intern(indices[static_cast<std::size_t>(axis)]), shape.extents[axis]});
    return legs;
  }

  /// The legs whose index occurs once. One that occurs twice is summed over.
  leg_list unpaired(const leg_list& legs) const {
    std::vector<keyed> uses;
    uses.reserve(legs.size());
    for (const leg& own : legs) uses.push_back({own.label, uses.size()});
    sort_keys(uses);
    leg_list free;
    for (const leg& own : legs) {
      const auto [first, last] = find_key(uses, own.label);
      if (last - first > 2) {
        fail<shape_error>("network: index '", name(own).c_str(), "' is used ", static_cast<index_t>(last - first),
                          " times in one product, but at most twice is allowed");
      }
      check_extents_agree(legs[uses[first].place], own);
      if (last - first == 1) free.push_back(own);
    }
    extents_of(free);
    return free;
  }

  graph_node product(std::vector<std::size_t> factors) const {
    if (factors.empty()) fail<std::invalid_argument>("network: a product needs at least one factor");
    leg_list legs;
    double width = 1;
    for (const std::size_t k : factors) {
      for (const leg& own : nodes_[k].free) legs.push_back(own);
      width = std::min(width * width_as_factor(k), widest);
    }
    return {node_kind::product, std::move(factors), unpaired(legs), width};
  }

  graph_node sum(std::vector<std::size_t> summands) const {
    if (summands.empty()) fail<std::invalid_argument>("network: a sum needs at least one term");
    const leg_list& free = nodes_[summands[0]].free;
    double width = 0;
    for (std::size_t i = 0; i < summands.size(); ++i) {
      const leg_list& own = nodes_[summands[i]].free;
      check_has_all(own, static_cast<index_t>(i), free, 0);
      check_has_all(free, 0, own, static_cast<index_t>(i));
      width = std::min(width + nodes_[summands[i]].width, widest);
    }
    return {node_kind::sum, std::move(summands), free, width};
  }

  void add(graph_node node) { nodes_.push_back(std::move(node)); }

  /// A node's free legs, in the order of their names.
  leg_list arrange(std::size_t root, const std::vector<std::string>& indices) const {
    const leg_list& free = nodes_[root].free;
    leg_list legs;
    for (const std::string& index : indices) {
      const auto own = std::find_if(free.begin(), free.end(), [&](const leg& next) { return name(next) == index; });
      if (own == free.end()) fail<shape_error>("network: index '", index.c_str(), "' is not free in the result");
      if (find_leg(legs, own->label) != nullptr)
        fail<shape_error>("network: index '", index.c_str(), "' is given twice for the result");
      legs.push_back(*own);
    }
    for (const leg& own : select_legs(free, legs, false))
      fail<shape_error>("network: index '", name(own).c_str(), "' is free, but is not given for the result");
    return legs;
  }

  /// From the root down, since whether a sum should wait depends on what is done with it later.
  std::vector<node_demand> demands(std::size_t root) const {
    std::vector<node_demand> made(root + 1);
    made[root] = {1, {widest, widest}};
    for (std::size_t k = root + 1; k-- > 0;) {
      if (made[k].uses == 0) continue;
      const graph_node& node = nodes_[k];
      const auto size = static_cast<double>(size_of_legs(node.free));
      outlook& ahead = made[k].ahead;
      const bool ends_here = made[k].uses > 1 || size <= ahead.final_size;
      ahead = ends_here ? outlook{size, size} : outlook{ahead.final_size, std::max(ahead.peak_size, size)};
      for (const std::size_t child : node.children) {
        const double copies = node.kind == node_kind::product ? node.width / width_as_factor(child) : 1;
        made[child] = {made[child].uses + 1, {ahead.final_size * copies, ahead.peak_size}};
      }
    }
    return made;
  }

 private:
  static constexpr double widest = 1e30;

  double width_as_factor(std::size_t k) const { return nodes_[k].free.empty() ? 1 : nodes_[k].width; }

  int intern(const std::string& index) {
    const auto name_at = [&](int k) -> const std::string& { return names_[static_cast<std::size_t>(k)]; };
    const auto place =
        std::partition_point(by_name_.begin(), by_name_.end(), [&](int k) { return name_at(k) < index; });
    if (place != by_name_.end() && name_at(*place) == index) return *place;
    names_.push_back(index);
    return *by_name_.insert(place, static_cast<int>(names_.size()) - 1);
  }

  void check_extents_agree(const leg& a, const leg& b) const {
    if (a.extent != b.extent)
      fail<shape_error>("network: index '", name(a).c_str(), "' has the extents ", a.extent, " and ", b.extent);
  }

  void check_has_all(const leg_list& legs, index_t term, const leg_list& wanted, index_t other) const {
    for (const leg& own : wanted) {
      const leg* found = find_leg(legs, own.label);
      if (found == nullptr) {
        fail<shape_error>("network: index '", name(own).c_str(), "' is free in term ", other,
                          " of a sum, but not in term ", term);
      }
      check_extents_agree(own, *found);
    }
  }

  std::vector<graph_node> nodes_;
  std::vector<std::string> names_;
  std::vector<int> by_name_;
};

}  // namespace shapecast::detail
