// Built for plain x86-64. Prints the level that ran, and fails if anything of another level did.
#include <cstdio>
#include <cstring>

#include "kernels.hpp"

namespace sc = shapecast;

namespace {

int failures = 0;

void check(bool holds, const char* what) {
  if (!holds) std::printf("failed: %s\n", what), ++failures;
}

}  // namespace

int main() {
  check(count_avx2_here() == 0, "the caller keeps its own inline functions");
  const bool avx2 = std::strcmp(kernels_architecture(), "x86-64-v3") >= 0;
  check(copies_with_avx2() == (avx2 ? 2 : 0), "the library uses its level's inline functions");
  check(initialisations == 1 && initialised_with_avx2 == avx2, "only the chosen level's initialisers run");

  matrix a(sc::any_shape{30, 100}), b(sc::any_shape{30, 1});
  a(29, 99) = 3;
  b(29, 0) = 1;
  const matrix sum = scaled_sum(a, b);
  check(sum(29, 99) == 7 && sum(29, 0) == 1 && sum(0, 0) == 0, "the values are right");
  check(calls() == 1, "an inline function's static variable is shared");
  try {
    scaled_sum(a, matrix(sc::any_shape{7}));
    check(false, "a wrong shape throws");
  } catch (const sc::shape_error& error) {
    check(std::strstr(error.what(), "(30, 100)") != nullptr, "the exception has its message");
  }
  if (failures == 0) std::printf("ran %s.\n", kernels_architecture());
  return failures;
}
