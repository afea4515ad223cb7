// Replaces the global operator new, to count its calls. The array and nothrow forms call these.
#include "allocations.hpp"

#include <cstddef>
#include <cstdlib>
#include <new>

namespace {
long count = 0;
}  // namespace

long allocation_count() { return count; }

void* operator new(std::size_t bytes, std::align_val_t alignment) {
  ++count;
  const auto unit = static_cast<std::size_t>(alignment);
  void* block = std::aligned_alloc(unit, (bytes / unit + 1) * unit);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}
void* operator new(std::size_t bytes) { return operator new (bytes, std::align_val_t{alignof(std::max_align_t)}); }
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t) noexcept { std::free(block); }
void operator delete(void* block, std::align_val_t) noexcept { std::free(block); }
void operator delete(void* block, std::size_t, std::align_val_t) noexcept { std::free(block); }
