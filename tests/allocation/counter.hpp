#pragma once

#include <atomic>

/// Calls of the global operator new, which allocation_test.cpp replaces.
inline std::atomic<long> allocations = 0;
inline std::atomic<long> releases = 0;
/// The call that brings `allocations` to this fails.
inline std::atomic<long> failing_allocation = -1;

template <class F>
long count(F work) {
  const long before = allocations;
  work();
  return allocations - before;
}

template <class F>
long count_warm(F work) {
  work();
  return count(work);
}
