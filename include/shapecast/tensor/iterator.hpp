// Row-major iterators over strided views and lazy expressions.
#pragma once

#include <compare>
#include <iterator>
#include <memory>
#include <optional>

#include "shapecast/cpu/evaluate.hpp"

namespace shapecast::detail {

/// The arithmetic of a random-access iterator that is a position. Derived supplies `*`, and may watch `moved`.
template <class Derived>
class position_iterator {
 public:
  using difference_type = index_t;
  using iterator_category = std::random_access_iterator_tag;

  constexpr Derived& operator+=(index_t n) {
    position_ += n;
    self().moved(n);
    return self();
  }
  constexpr Derived& operator-=(index_t n) { return *this += -n; }
  constexpr Derived& operator++() { return *this += 1; }
  constexpr Derived& operator--() { return *this += -1; }
  constexpr Derived operator++(int) { return step_after(1); }
  constexpr Derived operator--(int) { return step_after(-1); }
  constexpr decltype(auto) operator[](index_t n) const { return *(static_cast<const Derived&>(*this) + n); }

  friend constexpr Derived operator+(Derived it, index_t n) { return it += n; }
  friend constexpr Derived operator+(index_t n, Derived it) { return it += n; }
  friend constexpr Derived operator-(Derived it, index_t n) { return it += -n; }
  friend constexpr index_t operator-(const Derived& a, const Derived& b) { return a.position_ - b.position_; }
  friend constexpr bool operator==(const Derived& a, const Derived& b) { return a.position_ == b.position_; }
  friend constexpr auto operator<=>(const Derived& a, const Derived& b) { return a.position_ <=> b.position_; }

  constexpr void moved(index_t /*n*/) {}

 protected:
  index_t position_ = 0;

 private:
  constexpr Derived& self() { return static_cast<Derived&>(*this); }
  constexpr Derived step_after(index_t n) {
    Derived before = self();
    *this += n;
    return before;
  }
};

/// It has its own copy of the layout, so it outlives the view.
template <class T, int Capacity>
class strided_iterator : public position_iterator<strided_iterator<T, Capacity>> {
 public:
  using value_type = std::remove_const_t<T>;
  using reference = T&;
  using pointer = T*;

  constexpr strided_iterator() = default;
  constexpr strided_iterator(T* data, const index_array<Capacity>& extents, const index_array<Capacity>& strides,
                             index_t position)
      : data_(data), extents_(extents), strides_(strides) {
    this->position_ = position;
    seek();
  }

  constexpr T& operator*() const { return data_[offset_]; }
  constexpr T* operator->() const { return data_ + offset_; }

  constexpr void moved(index_t n) {
    const int last = extents_.size() - 1;
    if (last < 0 || column_ + n < 0 || column_ + n >= extents_[last]) return seek();
    column_ += n;
    offset_ += n * strides_[last];
  }

 private:
  constexpr void seek() {
    offset_ = 0;
    index_t rest = this->position_;
    for (int axis = extents_.size(); axis-- > 0;) {
      const index_t extent = larger(extents_[axis], 1);
      if (axis == extents_.size() - 1) column_ = rest % extent;
      offset_ += rest % extent * strides_[axis];
      rest /= extent;
    }
  }

  T* data_ = nullptr;
  index_t offset_ = 0;
  index_t column_ = 0;
  index_array<Capacity> extents_;
  index_array<Capacity> strides_;
};

/// An iterator's own copy of an expression, which may be a temporary. `=` replaces it, where a view's would write.
template <class Node>
class held_node {
 public:
  constexpr held_node() = default;
  constexpr explicit held_node(const Node& node) : node_(std::in_place, node) {}
  constexpr held_node(const held_node&) = default;
  constexpr held_node& operator=(const held_node& other) {
    if (this == &other) return *this;
    node_.reset();
    if (other.node_) node_.emplace(*other.node_);
    return *this;
  }

  /// Unchecked, g++ would warn that a copy of an empty one may be read.
  constexpr const Node& operator*() const { return node_.value(); }
  constexpr const Node* operator->() const { return std::addressof(**this); }

 private:
  std::optional<Node> node_;
};

/// Yields values, or references where the node can be assigned to. An expression whose elements take loops, such as a
/// reduction, is evaluated by begin().
template <class Node>
class node_iterator : public position_iterator<node_iterator<Node>> {
 public:
  using value_type = value_of<Node>;
  using reference = decltype(std::declval<const Node&>().read(nullptr, 0));

  constexpr node_iterator() = default;
  constexpr explicit node_iterator(const Node& node, index_t position = 0) : node_(node) {
    this->position_ = position;
    if constexpr (!Node::traits.direct) {
      if (position == 0) values_ = evaluated_copy(node);
    }
  }

  /// An end that moves is the start of a walk backwards.
  constexpr void moved([[maybe_unused]] index_t n) {
    if constexpr (!Node::traits.direct) {
      if (values_ == nullptr && n != 0) values_ = evaluated_copy(*node_);
    }
  }

  constexpr reference operator*() const {
    if constexpr (!Node::traits.direct) {
      if (values_ != nullptr) return values_[this->position_];
    }
    index_array<rank_bound<shape_of<Node>>> index(node_->rank());
    unravel(this->position_, node_->shape().extents().data(), node_->rank(), index.data());
    return node_->read(index.data(), node_->rank());
  }

 private:
  held_node<Node> node_;
  [[no_unique_address]] std::conditional_t<Node::traits.direct, std::false_type, std::shared_ptr<value_type[]>> values_;
};

}  // namespace shapecast::detail
