#pragma once

#include <shapecast/core.hpp>

using matrix = shapecast::tensor<float>;

matrix scaled_sum(const matrix& a, const matrix& b);
/// What `has_avx2` gives inside the library, called directly and through a virtual function.
int copies_with_avx2();
const char* kernels_architecture();

extern int initialisations;
extern bool initialised_with_avx2;

// Every file has its own version of these two, and an ordinary link keeps one.
[[gnu::noinline]] inline bool has_avx2() {
#ifdef __AVX2__
  __asm__ volatile("vpaddd %%ymm0, %%ymm0, %%ymm0\nvzeroupper" ::: "xmm0");
  return true;
#else
  __asm__ volatile("");
  return false;
#endif
}

struct asker {
  virtual ~asker() = default;
  virtual bool ask() const { return has_avx2(); }
};

static int count_avx2_here() {
  const asker object;
  const asker* volatile unknown = &object;
  return (has_avx2() ? 1 : 0) + (unknown->ask() ? 1 : 0);
}

inline int& calls() {
  static int count = 0;
  return count;
}
