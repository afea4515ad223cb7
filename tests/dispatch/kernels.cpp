#include "kernels.hpp"

int initialisations = 0;
bool initialised_with_avx2 = (++initialisations, has_avx2());

matrix scaled_sum(const matrix& a, const matrix& b) {
  ++calls();
  return a * 2 + b;
}

int copies_with_avx2() { return count_avx2_here(); }
