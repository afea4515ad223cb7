#pragma once

/// Calls of the global operator new, which allocation_test.cpp replaces.
inline long allocations = 0;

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
