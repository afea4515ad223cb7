// What the contestants of the rows that multiply matrices share.
#pragma once

#include <algorithm>
#include <string_view>
#include <utility>

#include "bench.hpp"

namespace bench {

template <class Rows>
bool enter_products(std::string_view contestant) {
  return enter(contestant, {{"dense", Rows::dense},
                            {"scores", Rows::scores},
                            {"matmul_64", Rows::template product<64, 64, 64>},
                            {"matmul_127", Rows::template product<127, 127, 127>},
                            {"matmul_256", Rows::template product<256, 256, 256>},
                            {"matmul_513", Rows::template product<513, 513, 513>},
                            {"matmul_1024", Rows::template product<1024, 1024, 1024>},
                            {"matvec", Rows::template product<1024, 1024, 1>},
                            {"vecmat", Rows::template product<1, 1024, 1024>}});
}

/// As repeat_tiny, for two 4x4 matrices.
template <class Matrix, class Step>
void repeat_4x4(output out, input a, input b, Step step) {
  struct {
    alignas(64) Matrix result, a, b;
  } held{};
  std::copy_n(a, 16, held.a.data());
  std::copy_n(b, 16, held.b.data());
  for (int i = 0; i < tiny_repeats; ++i) {
    asm volatile("" : : "r"(&held) : "memory");
    step(held.result, std::as_const(held.a), std::as_const(held.b));
  }
  std::copy_n(held.result.data(), 16, out);
}

}  // namespace bench
