// Hands out numbers to workers, and keeps the first exception.
#pragma once

#include <atomic>
#include <exception>

#include "shapecast/memory/scratch.hpp"

namespace shapecast::detail {

/// Each worker starts on its own block of numbers, and then helps with the others'. So from call to call it mostly
/// meets the same memory, which its caches still hold.
class work_queue {
 public:
  /// It takes scratch.
  work_queue(index_t count, int workers) : workers_(workers), blocks_(scratch_array<block>(workers)) {
    for (int worker = 0; worker < workers; ++worker)
      new (blocks_ + worker) block{count * worker / workers, count * (worker + 1) / workers};
  }

  template <class Run>
  void drain(int worker, Run run) noexcept {
#ifdef __cpp_exceptions
    try {
#endif
      for (int turn = 0; turn < workers_; ++turn) {
        block& from = blocks_[(worker + turn) % workers_];
        while (!failed_.load(std::memory_order_relaxed)) {
          const index_t number = from.next.fetch_add(1, std::memory_order_relaxed);
          if (number >= from.end) break;
          run(number);
        }
      }
#ifdef __cpp_exceptions
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
#endif
  }

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  struct alignas(cache_line) block {
    std::atomic<index_t> next;
    index_t end;
  };

  int workers_;
  block* blocks_;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
};

}  // namespace shapecast::detail
