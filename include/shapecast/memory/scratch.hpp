// Per-thread scratch memory. It is used like a stack and kept between evaluations, so warm ones allocate nothing.
#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <utility>

#include "shapecast/core/axis_array.hpp"
#include "shapecast/core/error.hpp"
#include "shapecast/memory/allocator.hpp"

namespace shapecast {
namespace detail {

/// Where chunks come from: a user's memory resource, or the heap if `resource` is null.
struct chunk_supplier {
  void* resource = nullptr;
  void* (*allocate)(void* resource, std::size_t bytes) = nullptr;
  void (*deallocate)(void* resource, void* block, std::size_t bytes) = nullptr;
};

class scratch_stack {
  struct alignas(cache_line) chunk {
    chunk* next;
    index_t capacity;
  };
  struct cleanup {
    cleanup* previous;
    void (*destroy)(void*, index_t);
    void* objects;
    index_t count;
  };

 public:
  struct mark {
    chunk* current = nullptr;
    index_t used = 0;
    cleanup* cleanups = nullptr;
  };

  /// Trivially destructible, so it still works while other thread-local and static objects are destroyed.
  static scratch_stack& of_this_thread() {
    static constinit thread_local scratch_stack stack;
    return stack;
  }

  SHAPECAST_NOINLINE std::byte* take(index_t count, index_t size) {
    index_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2)
      raise<std::length_error>("scratch memory for this expression overflows");
    bytes = (bytes + index_t{cache_line} - 1) & -index_t{cache_line};
    if (top_.current == nullptr || bytes > top_.current->capacity - top_.used) advance(bytes);
    std::byte* block = reinterpret_cast<std::byte*>(top_.current + 1) + top_.used;
    top_.used += bytes;
    return block;
  }

  /// Room for `count` objects, which are constructed now and destroyed on rewinding, if they need it.
  std::byte* take(index_t count, index_t size, void (*construct)(void*, index_t), void (*destroy)(void*, index_t)) {
    std::byte* block = take(count, size);
    if (construct != nullptr) {
      void* record = take(1, sizeof(cleanup));
      construct(block, count);
      top_.cleanups = new (record) cleanup{top_.cleanups, destroy, block, count};
    }
    return block;
  }

  mark position() const { return top_; }

  SHAPECAST_NOINLINE void rewind(mark to) noexcept {
    while (top_.cleanups != to.cleanups) {
      const cleanup last = *top_.cleanups;
      top_.cleanups = last.previous;
      last.destroy(last.objects, last.count);
    }
    top_ = to;
    if (thread_is_ending_) release();
  }

  /// Frees the chunks that are not in use.
  SHAPECAST_COLD void release() noexcept {
    for (chunk*& spare = first_spare(); spare != nullptr;) free_first(spare);
    while (top_.current == nullptr && lent_ != nullptr) {
      lent_->release();
      delete std::exchange(lent_, lent_->next_lent_);
    }
  }

  void use(const chunk_supplier& supplier) {
    if (top_.current != nullptr) raise<std::logic_error>("the scratch resource cannot change during an evaluation");
    release();
    supplier_ = supplier;
  }

  index_t capacity() const {
    index_t total = 0;
    for (const chunk* c = first_; c != nullptr; c = c->next) total += c->capacity;
    for (const scratch_stack* own = lent_; own != nullptr; own = own->next_lent_) total += own->capacity();
    return total;
  }

  /// The stack that this thread keeps for one of its workers.
  scratch_stack& lent_to(int worker) {
    scratch_stack** link = &lent_;
    for (;; link = &(*link)->next_lent_) {
      if (*link == nullptr) *link = new scratch_stack;
      if (worker-- == 0) return **link;
    }
  }

  bool has_resource() const { return supplier_.resource != nullptr; }

  void swap_memory(scratch_stack& other) {
    std::swap(first_, other.first_);
    std::swap(top_, other.top_);
    std::swap(lent_, other.lent_);
  }

 private:
  static constexpr index_t least_chunk = 64 << 10;

  chunk*& first_spare() { return top_.current != nullptr ? top_.current->next : first_; }

  void free_first(chunk*& list) const noexcept {
    chunk* gone = list;
    list = gone->next;
    if (supplier_.resource != nullptr) {
      supplier_.deallocate(supplier_.resource, gone, sizeof(chunk) + static_cast<std::size_t>(gone->capacity));
    } else {
      aligned_allocator<chunk>::deallocate(gone, 1 + static_cast<std::size_t>(gone->capacity) / sizeof(chunk));
    }
  }

  /// Moves on to a spare chunk that is big enough, or to a new one that replaces a spare. Chunks keep their order and
  /// only grow, so whatever has run once fits again.
  SHAPECAST_COLD void advance(index_t bytes) {
    struct at_thread_end {
      ~at_thread_end() {
        of_this_thread().thread_is_ending_ = true;
        of_this_thread().release();
      }
    };
    chunk*& spare = first_spare();
    chunk* found = spare;
    while (found != nullptr && found->capacity < bytes) found = found->next;
    if (found == nullptr) {
      if (!thread_is_ending_) {
        static thread_local const at_thread_end guard;
      }
      if (spare != nullptr && spare->capacity > least_chunk) free_first(spare);
      const index_t capacity = larger(bytes, least_chunk);
      const std::size_t total = sizeof(chunk) + static_cast<std::size_t>(capacity);
      found = new (supplier_.resource != nullptr ? supplier_.allocate(supplier_.resource, total)
                                                 : aligned_allocator<chunk>::allocate(total / sizeof(chunk)))
          chunk{spare, capacity};
      spare = found;
    }
    top_.current = found;
    top_.used = 0;
  }

  chunk* first_ = nullptr;
  mark top_;
  chunk_supplier supplier_;
  scratch_stack* lent_ = nullptr;
  scratch_stack* next_lent_ = nullptr;
  bool thread_is_ending_ = false;
};

/// Gives back, when it ends, all the scratch that was taken during its life.
class scratch_scope {
 public:
  scratch_scope() : stack_(scratch_stack::of_this_thread()), start_(stack_.position()) {}
  scratch_scope(const scratch_scope&) = delete;
  scratch_scope& operator=(const scratch_scope&) = delete;
  ~scratch_scope() {
    if (stack_.position().current != start_.current || stack_.position().used != start_.used) stack_.rewind(start_);
  }

 private:
  scratch_stack& stack_;
  scratch_stack::mark start_;
};

/// Uninitialised scratch for trivial objects. It lasts until the innermost scratch_scope ends.
template <class T>
T* scratch_array(index_t count) {
  static_assert(std::is_trivially_destructible_v<T>);
  return reinterpret_cast<T*>(scratch_stack::of_this_thread().take(count, sizeof(T)));
}

template <class T, class... Args>
T* scratch_new(Args&&... args) {
  return new (scratch_array<T>(1)) T(static_cast<Args&&>(args)...);
}

/// A scratch_scope that does not look at the thread's scratch until it is first asked for some.
class lazy_scratch {
 public:
  lazy_scratch() = default;
  lazy_scratch(const lazy_scratch&) = delete;
  lazy_scratch& operator=(const lazy_scratch&) = delete;
  SHAPECAST_INLINE ~lazy_scratch() {
    if (is_open_) scratch_stack::of_this_thread().rewind({start_.current, start_.used, start_.cleanups});
  }

  /// Not from inside a later scratch_scope.
  SHAPECAST_INLINE scratch_stack& open() {
    if (!is_open_) start_ = scratch_stack::of_this_thread().position();
    is_open_ = true;
    return scratch_stack::of_this_thread();
  }
  SHAPECAST_INLINE std::byte* take(index_t count, index_t size = 1) { return open().take(count, size); }

 private:
  bool is_open_ = false;
  scratch_stack::mark start_;
};

}  // namespace detail

/// Something like std::pmr::memory_resource.
template <class R>
concept memory_resource = requires(R& resource, void* block, std::size_t n) {
  block = resource.allocate(n, n);
  resource.deallocate(block, n, n);
};

/// The bytes of scratch that this thread holds, for itself and for its workers.
inline index_t scratch_bytes() { return detail::scratch_stack::of_this_thread().capacity(); }

/// Frees this thread's scratch, and its workers'.
inline void release_scratch() { detail::scratch_stack::of_this_thread().release(); }

/// From now on, this thread takes its scratch from `resource`, which must outlive that use.
template <memory_resource R>
void set_scratch_resource(R& resource) {
  detail::scratch_stack::of_this_thread().use(
      {&resource,
       [](void* r, std::size_t bytes) -> void* { return static_cast<R*>(r)->allocate(bytes, detail::cache_line); },
       [](void* r, void* block, std::size_t bytes) {
         static_cast<R*>(r)->deallocate(block, bytes, detail::cache_line);
       }});
}

/// From now on, this thread takes its scratch from the heap.
inline void reset_scratch_resource() { detail::scratch_stack::of_this_thread().use({}); }

}  // namespace shapecast
