// From any expression to the bytes of its elements, as a file holds them.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "shapecast/io/error.hpp"
#include "shapecast/io/pieces.hpp"
#include "shapecast/tensor/tensor.hpp"

namespace shapecast {

namespace errors {
template <class...>
struct file_cannot_hold_elements_of;
}  // namespace errors

namespace detail::io {

/// Elements in memory. Strides are in elements.
struct elements {
  const void* data;
  index_array<> strides;
  std::shared_ptr<const void> owner;  // null unless they had to be computed
};

/// An expression with its type erased.
struct erased_array {
  dtype type;
  any_shape shape;
  const element_type* element;
  std::shared_ptr<const void> node;
  elements (*produce)(const void* node);
};

template <class Node>
elements produce_elements(const void* erased) {
  const Node& node = *static_cast<const Node*>(erased);
  elements made{nullptr, row_major_strides(any_shape(node.shape()).extents()), nullptr};
  if constexpr (stored_expression<Node>) {
    made.data = node.data();
    const auto own = strides_in(node);
    for (int axis = 0; axis < node.rank(); ++axis) made.strides[axis] = own[axis];
  } else {
    const auto values = std::make_shared<tensor<value_of<Node>, shape_of<Node>>>(node);
    made.data = values->data();
    made.owner = values;
  }
  return made;
}

template <class E>
erased_array erase_array(E&& e) {
  const any_shape shape = e.shape();  // before a temporary tensor moves
  return {dtype_of<value_of<E>>, shape, &element_type_of<value_of<E>>,
          std::make_shared<node_of<E>>(capture(SHAPECAST_FWD(e))), produce_elements<node_of<E>>};
}

/// Why a file that takes the element types for which Holds is true cannot take E, if it cannot.
template <class E, bool Holds = file_element<value_of<E>>>
using save_check =
    std::conditional_t<Holds, trace_check<E>, mistake<file_cannot_hold_elements_of<value_of<E>, try_astype>>>;

template <class E>
concept savable = expression<E> && accepted<save_check<E>>;

/// Gives an array's bytes in a file's order: in place if they lie so already, and otherwise a piece at a time.
class array_bytes {
 public:
  array_bytes(const erased_array& array, bool fortran_order, std::endian byte_order)
      : array_(array),
        elements_(array.produce(array.node.get())),
        walk_(*array.element, array.shape, elements_.strides.data(), fortran_order),
        swaps_(byte_order != std::endian::native),
        left_(array.shape.size()) {}

  /// Empty at the end. The bytes last until the next call.
  SHAPECAST_NOINLINE std::string_view next() {
    if (left_ == 0) return {};
    const auto bytes = [&](index_t count) { return static_cast<std::size_t>(count * array_.element->size); };
    if (!swaps_ && walk_.is_in_order())
      return {static_cast<const char*>(elements_.data), bytes(std::exchange(left_, 0))};
    if (!piece_) piece_.reset(new std::byte[bytes(smaller(left_, piece_walk::largest_piece))]);
    const index_t count = walk_.next_size();
    walk_.gather(piece_.get(), static_cast<const std::byte*>(elements_.data));
    if (swaps_) swap_bytes(array_.type, piece_.get(), count);
    left_ -= count;
    return {reinterpret_cast<const char*>(piece_.get()), bytes(count)};
  }

 private:
  const erased_array& array_;
  elements elements_;
  piece_walk walk_;
  bool swaps_;
  index_t left_;
  std::unique_ptr<std::byte[]> piece_;
};

/// Appends the lowest `count` bytes of a number, little-endian.
inline void append_little_endian(std::string& out, std::uint64_t value, int count) {
  for (int i = 0; i < count; ++i) out += static_cast<char>(value >> (8 * i));
}

}  // namespace detail::io

/// An expression to be saved under a name. Like an expression, it borrows named tensors and owns the rest.
class named_array {
 public:
  template <detail::io::savable E>
  named_array(std::string name, E&& e) : name_(std::move(name)), array_(detail::io::erase_array(SHAPECAST_FWD(e))) {}
  template <expression E, class Why = typename detail::io::save_check<E>::why>
  named_array(std::string, E&&, SHAPECAST_REASON(Why)) SHAPECAST_REFUSED;

  const std::string& name() const { return name_; }
  friend const detail::io::erased_array& erased(const named_array& named) { return named.array_; }

 private:
  std::string name_;
  detail::io::erased_array array_;
};

}  // namespace shapecast
