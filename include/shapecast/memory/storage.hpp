// Where a tensor keeps its elements: in itself if they are few, and otherwise on the heap.
#pragma once

#include <algorithm>
#include <memory>
#include <utility>

#include "shapecast/memory/allocator.hpp"
#include "shapecast/memory/lifetime.hpp"
#include "shapecast/shape/dims.hpp"

namespace shapecast {

/// A static tensor of up to this many bytes holds its elements in itself.
inline constexpr index_t max_inline_bytes = 4096;

namespace detail {

enum class fill { zeros, none };

template <class T, class S, class Allocator = void>
inline constexpr bool is_small = static_shape<S> && (S::static_size <= max_inline_bytes / index_t{sizeof(T)} ||
                                                     std::is_same_v<Allocator, in_object<T>>);

template <class T, class S, class Allocator>
class inline_storage {
 public:
  constexpr inline_storage() : elements_() {}
  SHAPECAST_INLINE constexpr inline_storage(const S& /*shape*/, fill how, const Allocator& /*allocator*/) {
    if (how == fill::zeros || SHAPECAST_IS_CONSTANT) {
      for (T& element : elements_) element = T();
    }
  }

  SHAPECAST_INLINE static constexpr const S& shape() { return only_shape; }
  SHAPECAST_INLINE constexpr T* data() { return elements_; }
  SHAPECAST_INLINE constexpr const T* data() const { return elements_; }
  static constexpr Allocator allocator() { return {}; }
  static constexpr lifetime_watch watch_elements() { return lifetime_watch::in_object(); }

 private:
  static constexpr S only_shape{};
  T elements_[static_cast<std::size_t>(larger(S::static_size, 1))];
};

/// The shape of a default-constructed array: empty, unless it is static.
template <class S>
constexpr S empty_shape() {
  if constexpr (ranked_shape<S>) {
    return S();
  } else {
    constexpr index_t nothing = 0;
    return S(unchecked{}, &nothing, 1);
  }
}

/// After a move it is empty; if its shape is static, it then throws on any use but assignment.
template <class T, class S, class Allocator>
class heap_storage {
  using traits = std::allocator_traits<Allocator>;
  static constexpr bool always_steals =
      traits::is_always_equal::value || traits::propagate_on_container_move_assignment::value;

 public:
  heap_storage() : heap_storage(empty_shape<S>(), fill::zeros, Allocator()) {}

  heap_storage(const S& shape, fill how, const Allocator& allocator) : heap_storage(allocator) {
    check_size(shown(shape), sizeof(T));
    shape_ = shape;
    const auto count = static_cast<std::size_t>(shape.size());
    if (count == 0) return;
    raw_block block{allocator_, traits::allocate(allocator_, count), count};
    how == fill::zeros ? std::uninitialized_value_construct_n(block.data, count)
                       : std::uninitialized_default_construct_n(block.data, count);
    data_ = std::exchange(block.data, nullptr);
  }

  heap_storage(const heap_storage& other)
      : heap_storage(other, traits::select_on_container_copy_construction(other.allocator_)) {}
  heap_storage(heap_storage&& other) noexcept : heap_storage(other.allocator_) { swap_elements(other); }

  heap_storage& operator=(const heap_storage& other) {
    if (this == &other) return *this;
    if constexpr (traits::propagate_on_container_copy_assignment::value) {
      if (allocator_ != other.allocator_) {
        heap_storage copy(other, other.allocator_);
        swap_elements(copy);
        std::swap(allocator_, copy.allocator_);
        return *this;
      }
    }
    if (can_hold(other.shape_)) {
      std::copy_n(other.data(), shape_.size(), data_);
      shape_ = other.shape_;
    } else {
      heap_storage(other, allocator_).swap_elements(*this);
    }
    return *this;
  }

  heap_storage& operator=(heap_storage&& other) noexcept(
      always_steals) {  // NOLINT(performance-noexcept-move-constructor)
    if constexpr (!always_steals) {
      if (allocator_ != other.allocator_) return *this = std::as_const(other);
    }
    heap_storage taken(std::move(other));
    swap_elements(taken);
    if constexpr (traits::propagate_on_container_move_assignment::value) std::swap(allocator_, taken.allocator_);
    return *this;
  }

  ~heap_storage() {
    if (data_ == nullptr) return;
    std::destroy_n(data_, shape_.size());
    traits::deallocate(allocator_, data_, static_cast<std::size_t>(shape_.size()));
  }

  SHAPECAST_ACCESSOR const S& shape() const { return shape_; }
  const Allocator& allocator() const { return allocator_; }
  lifetime_watch watch_object() const { return object_.watch(); }
  lifetime_watch watch_elements() const { return elements_.watch(); }

  SHAPECAST_ACCESSOR T* data() const {
    if constexpr (static_shape<S>) {
      if (data_ == nullptr) raise<std::logic_error>("a tensor was used after it was moved from");
    }
    return data_;
  }

  SHAPECAST_INLINE bool can_hold(const S& shape) const {
    return data_ != nullptr && (shape == shape_ || shape.size() == shape_.size());
  }
  /// The new shape has the same size.
  void relabel(const S& shape) { shape_ = shape; }

 private:
  /// Freed if an element's constructor throws. A unique_ptr is slow to compile.
  struct raw_block {
    ~raw_block() {
      if (data != nullptr) traits::deallocate(allocator, data, count);
    }
    Allocator& allocator;
    T* data;
    std::size_t count;
  };

  explicit heap_storage(const Allocator& allocator) noexcept : shape_(empty_shape<S>()), allocator_(allocator) {}
  heap_storage(const heap_storage& other, const Allocator& allocator)
      : heap_storage(other.shape_, fill::none, allocator) {
    std::copy_n(other.data(), shape_.size(), data_);
  }

  void swap_elements(heap_storage& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(shape_, other.shape_);
    elements_.swap(other.elements_);
  }

  T* data_ = nullptr;
  lifetime object_;
  lifetime elements_;  // it goes with them, from tensor to tensor
  [[no_unique_address]] S shape_;
  [[no_unique_address]] Allocator allocator_;
};

/// Storage that may be needed to take over from another, and costs one flag until then.
template <class Storage>
class replacement {
 public:
  replacement() {}  // NOLINT(modernize-use-equals-default): the union forbids it
  replacement(const replacement&) = delete;
  replacement& operator=(const replacement&) = delete;
  SHAPECAST_INLINE ~replacement() {
    if (made_) discard();
  }

  template <class S, class Allocator>
  SHAPECAST_NOINLINE auto* make(S shape, const Allocator& allocator) {
    new (&storage_) Storage(shape, fill::none, allocator);
    made_ = true;
    return storage_.data();
  }
  SHAPECAST_NOINLINE void give_to(Storage& old) { old = std::move(storage_); }

 private:
  SHAPECAST_NOINLINE void discard() { storage_.~Storage(); }

  union {
    Storage storage_;
  };
  bool made_ = false;
};

template <class T, class S, class Allocator>
using storage =
    std::conditional_t<is_small<T, S, Allocator>, inline_storage<T, S, Allocator>, heap_storage<T, S, Allocator>>;

}  // namespace detail
}  // namespace shapecast
