// Whether two operands have an element in common.
#pragma once

#include <numeric>

#include "shapecast/expr/gather.hpp"
#include "shapecast/tensor/reference.hpp"

namespace shapecast {
namespace detail {

/// The bytes of an array. Strides are in bytes and positive, so `first` is the lowest address.
struct footprint {
  index_t first;
  index_t element_size;
  index_array<> stride = {};
  index_array<> steps = {};  // the extent less one
};

template <expression E>
footprint footprint_of(const E& e) {
  footprint made{reinterpret_cast<std::intptr_t>(e.data()), sizeof(value_of<E>)};
  const auto& extents = e.shape().extents();
  const auto strides = strides_in(e);
  for (int axis = 0; axis < e.rank(); ++axis) {
    if (extents[axis] == 1 || strides[axis] == 0) continue;
    made.stride.push_back(magnitude(strides[axis]) * made.element_size);
    made.steps.push_back(extents[axis] - 1);
    made.first += smaller(strides[axis], 0) * made.element_size * (extents[axis] - 1);
  }
  return made;
}

/// Counting up from the lowest byte of one array and down from the highest of the other, they meet if some multiples
/// of their strides add up to the distance between the two. The search takes the coarsest stride first.
class overlap_search {
 public:
  overlap_search(const footprint& a, const footprint& b)
      : slack_(a.element_size + b.element_size - 2), distance_(b.first + b.element_size - 1 - a.first) {
    for (int i = 0; i < a.stride.size(); ++i) add(a.stride[i], a.steps[i]);
    for (int i = 0; i < b.stride.size(); ++i) {
      add(b.stride[i], b.steps[i]);
      distance_ += b.stride[i] * b.steps[i];
    }
    for (int i = count_; i-- > 0;) {
      terms_[i].reach = terms_[i + 1].reach + terms_[i].stride * terms_[i].steps;
      terms_[i].divisor = std::gcd(terms_[i + 1].divisor, terms_[i].stride);
    }
  }

  bool finds() const { return finds(0, distance_); }

 private:
  struct term {
    index_t stride;
    index_t steps;
    index_t reach;    // of this term and the finer ones together
    index_t divisor;  // of their strides
  };

  void add(index_t stride, index_t steps) {
    int at = 0;
    while (terms_[at].stride > stride) ++at;
    if (terms_[at].stride != stride) {
      for (int i = count_++; i > at; --i) terms_[i] = terms_[i - 1];
      terms_[at] = {stride, 0, 0, 0};
    }
    terms_[at].steps += steps;
  }

  bool finds(int at, index_t left) const {
    const term& own = terms_[at];
    if (left < 0 || left - slack_ > own.reach) return false;
    if (at == count_) return true;
    if (left % own.divisor > slack_) return false;
    const index_t least = larger(0, divide_up(left - slack_ - terms_[at + 1].reach, own.stride));
    for (index_t steps = smaller(own.steps, left / own.stride); steps >= least; --steps) {
      if (finds(at + 1, left - steps * own.stride)) return true;
    }
    return false;
  }

  term terms_[2 * max_rank + 1] = {};
  int count_ = 0;
  index_t slack_;  // the bytes within the two elements
  index_t distance_;
};

/// Each element is one in memory, though strides may not lead to it.
template <class Node>
inline constexpr bool refers_to_memory = stored_expression<Node>;
template <rearrangement Node>
inline constexpr bool refers_to_memory<Node> = refers_to_memory<decltype(Node::child)>;

/// Whether `test` holds for some footprint among those that make up a node that is not empty.
template <class Node, class Test>
bool any_footprint(const Node& node, const Test& test) {
  if constexpr (stored_expression<Node>) {
    return test(footprint_of(node));
  } else {
    if constexpr (refers_to_memory<Node>) {
      index_array<rank_bound<shape_of<Node>>> index(node.rank());
      do {
        if (test(footprint{reinterpret_cast<std::intptr_t>(address_at(node, index.end())), sizeof(value_of<Node>)}))
          return true;
      } while (advance(index.data(), node.shape().extents().data(), node.rank()));
    }
    return false;
  }
}

template <class S, class Child, class Test>
bool any_footprint(const reshape_node<S, Child>& node, const Test& test) {
  return any_footprint(node.child, test);
}

}  // namespace detail

/// Whether some element of `a` and some element of `b` have a byte in common. The answer is exact, so interleaved
/// views share nothing. Nor does an expression that computes its elements.
template <expression A, expression B>
bool shares_memory(const A& a, const B& b) {
  const auto& other = detail::capture(b);
  return a.size() > 0 && b.size() > 0 && detail::any_footprint(detail::capture(a), [&](const detail::footprint& x) {
           return detail::any_footprint(
               other, [&](const detail::footprint& y) { return detail::overlap_search(x, y).finds(); });
         });
}

}  // namespace shapecast
