// Vectorised and tiled by hand, for 4 to 16 float lanes. Divisions by an operand stay, and masked lanes are computed.
#include <xsimd/xsimd.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <utility>

#include "bench.hpp"

#define UNROLL _Pragma("GCC unroll 32")

namespace {

using namespace bench;

using floats = xsimd::batch<float>;
using doubles = xsimd::batch<double>;
constexpr int lanes = floats::size;

floats get(const float* from) { return floats::load_unaligned(from); }
void set(float* to, floats value) { value.store_unaligned(to); }

/// Lanes chosen from `first` and `second` laid end to end. xsimd's own shuffles differ between its versions.
template <class Choice, int... Lane>
floats choose(floats first, floats second, Choice /*choice*/, std::integer_sequence<int, Lane...> /*lanes*/) {
  return floats(__builtin_shufflevector(first.data, second.data, Choice{}(Lane)...));
}
template <class Choice>
floats choose(floats first, floats second, Choice choice) {
  return choose(first, second, choice, std::make_integer_sequence<int, lanes>{});
}

/// Combines all lanes, into every lane.
template <int Bit = 1, class Combine>
floats fold(floats value, Combine combine) {
  value = combine(value, choose(value, value, [](int lane) { return lane ^ Bit; }));
  if constexpr (2 * Bit < lanes) return fold<2 * Bit>(value, combine);
  return value;
}
floats total_of(floats value) {
  return fold(value, [](floats p, floats q) { return p + q; });
}

/// Interleaves several chains to hide their latency. Results below the normal range become 0.
template <int Count>
[[gnu::always_inline]] inline void exponentiate(floats* values) {
  constexpr float integer_maker = 12582912.f + 127;  // adding it rounds, and biases the exponent
  floats exponent[Count], rest[Count], series[Count];
  UNROLL for (int i = 0; i < Count; ++i) {
    const floats x = xsimd::min(xsimd::max(values[i], floats(-88.f)), floats(88.f));
    exponent[i] = xsimd::fma(x, floats(1.442695041f), floats(integer_maker));
    const floats halvings = floats(integer_maker) - exponent[i];
    rest[i] = xsimd::fma(halvings, floats(-2.12194440e-4f), xsimd::fma(halvings, floats(0.693359375f), x));
    series[i] = floats(1.f / 720);
  }
  constexpr float factorials[] = {1, 1, 2, 6, 24, 120};
  UNROLL for (int term = 5; term >= 0; --term) {
    UNROLL for (int i = 0; i < Count; ++i) series[i] = xsimd::fma(series[i], rest[i], floats(1 / factorials[term]));
  }
  UNROLL for (int i = 0; i < Count; ++i) {
    values[i] = series[i] * std::bit_cast<floats>(std::bit_cast<xsimd::batch<std::int32_t>>(exponent[i]) << 23);
  }
}

/// For kernels with so much arithmetic that the processor does not run ahead to their next loads.
void fetch_ahead(const float* from, const float* to) {
  __builtin_prefetch(from + 512, 0);
  __builtin_prefetch(to + 512, 1);
}

void context(output out, input x, input c) {
  for (int row = 0; row < 3200; ++row, x += 128, out += 128) {
    UNROLL for (int k = 0; k < 128; k += lanes) set(out + k, get(x + k) + get(c + row / 50 * 128 + k));
  }
}

void bias_relu(output out, input x, input b) {
  for (int row = 0; row < 4096; ++row, x += 256, out += 256) {
    for (int k = 0; k < 256; k += lanes) set(out + k, xsimd::max(get(x + k) + get(b + k), floats(0.f)));
  }
}

void outer(output out, input a, input b) {
  for (int row = 0; row < 1000; ++row, out += 1000) {
    const floats left(a[row]);
    // One unaligned store at each end lets the others be aligned.
    set(out, left + get(b));
    for (int k = -row * 1000 & (lanes - 1); k + lanes < 1000; k += lanes) set(out + k, left + get(b + k));
    set(out + 1000 - lanes, left + get(b + 1000 - lanes));
  }
}

void column(output out, input x, input a, input b) {
  for (int row = 0; row < 256; ++row, x += 256, out += 256) {
    UNROLL for (int k = 0; k < 256; k += lanes) set(out + k, xsimd::fma(get(x + k), floats(a[row]), get(b + k)));
  }
}

void chw(output out, input x, input mean, input deviation) {
  constexpr int plane = 512 * 512;
  for (int channel = 0; channel < 3; ++channel, x += plane, out += plane) {
    for (int k = 0; k < plane; k += lanes) set(out + k, (get(x + k) - mean[channel]) / deviation[channel]);
  }
}

/// Repeats the channels into a run that the compiler vectorises; xsimd would widen the bytes one by one.
void hwc(output out, const std::uint8_t* __restrict x, input mean, input deviation) {
  constexpr int run = 3 * 64;
  alignas(64) float means[run], deviations[run];
  for (int k = 0; k < run; ++k) {
    means[k] = mean[k % 3];
    deviations[k] = deviation[k % 3];
  }
  for (int done = 0; done < 3 * 512 * 512; done += run) {
    for (int k = 0; k < run; ++k) *out++ = (static_cast<float>(*x++) - means[k]) / deviations[k];
  }
}

void hoist(output out, input x, input g, input p) {
  floats gain[256 / lanes];
  float offset[128];
  for (int i = 0; i < 256 / lanes; ++i) gain[i] = xsimd::exp(get(g + i * lanes));
  for (int k = 0; k < 128; k += lanes) set(offset + k, xsimd::sin(get(p + k)));
  for (int row = 0; row < 4096; ++row) {
    for (const floats& factor : gain) {
      set(out, xsimd::fma(get(x), factor, floats(offset[row % 128])));
      x += lanes;
      out += lanes;
    }
  }
}

/// As z * sigmoid(2u), which equals z * (1 + tanh(u)) / 2.
void gelu(output out, input x, input b) {
  constexpr int chains = 4;
  for (int at = 0; at < 4096 * 256; at += chains * lanes) {
    floats z[chains], power[chains];
    UNROLL for (int i = 0; i < chains; ++i) {
      fetch_ahead(x + at + i * lanes, out + at + i * lanes);
      z[i] = get(x + at + i * lanes) + get(b + (at & 255) + i * lanes);
      power[i] = z[i] * xsimd::fma(z[i] * z[i], floats(-2 * gelu_scale * gelu_cubic), floats(-2 * gelu_scale));
    }
    exponentiate<chains>(power);
    UNROLL for (int i = 0; i < chains; ++i) set(out + at + i * lanes, z[i] / (power[i] + 1.f));
  }
}

void tiny(output out, input x, input a, input b) {
  using quad [[gnu::vector_size(16)]] = float;
  repeat_tiny(out, x, a, b, std::array<float, 12>{}, std::array<float, 4>{}, std::array<float, 4>{},
              [](auto& result, const auto& table, const auto& scale, const auto& shift) {
                const auto s = std::bit_cast<quad>(scale), t = std::bit_cast<quad>(shift);
                const quad scales[] = {{s[0], s[0], s[0], s[1]}, {s[1], s[1], s[2], s[2]}, {s[2], s[3], s[3], s[3]}};
                const quad shifts[] = {{t[0], t[1], t[2], t[0]}, {t[1], t[2], t[0], t[1]}, {t[2], t[0], t[1], t[2]}};
                UNROLL for (unsigned i = 0; i < 3; ++i) {
                  quad part;
                  std::memcpy(&part, &table[4 * i], sizeof part);
                  part = part * scales[i] + shifts[i];
                  std::memcpy(&result[4 * i], &part, sizeof part);
                }
              });
}

/// Transposes by exchanging the off-diagonal blocks of each size in turn.
template <int Size = lanes / 2>
[[gnu::always_inline]] inline void exchange_blocks(floats* rows) {
  UNROLL for (int row = 0; row < lanes; ++row) {
    if ((row & Size) != 0) continue;
    const floats upper = rows[row], lower = rows[row + Size];
    rows[row] = choose(upper, lower, [](int lane) { return (lane & Size) != 0 ? lanes + lane - Size : lane; });
    rows[row + Size] = choose(upper, lower, [](int lane) { return (lane & Size) != 0 ? lanes + lane : lane + Size; });
  }
  if constexpr (Size > 1) exchange_blocks<Size / 2>(rows);
}

/// Turns a band of b's columns into padded rows, so that a and the output are walked in order.
template <int Band>
void transposed(output out, input a, input b) {
  constexpr int pitch = 1024 + 16;
  alignas(64) static float turned[Band * pitch];
  for (int first = 0; first < 1024; first += Band) {
    for (int k = 0; k < 1024; k += lanes) {
      for (int row = 0; row < Band; row += lanes) {
        floats block[lanes];
        UNROLL for (int i = 0; i < lanes; ++i) {
          block[i] = get(b + (k + i) * 1024 + first + row);
          __builtin_prefetch(b + ((k + lanes) % 1024 + i) * 1024 + first + row, 0, 2);
        }
        exchange_blocks(block);
        UNROLL for (int i = 0; i < lanes; ++i) set(turned + (row + i) * pitch + k, block[i]);
      }
    }
    for (int row = 0; row < Band; ++row, a += 1024, out += 1024) {
      for (int k = 0; k < 1024; k += lanes) set(out + k, get(a + k) + get(turned + row * pitch + k));
    }
  }
}

void rope(output out, input x, input cosines, input sines) {
  const auto front = [](int lane) { return lane / 2 + (lane & 1) * lanes; };
  const auto back = [](int lane) { return (lane + lanes) / 2 + (lane & 1) * lanes; };
  const auto partner = [](int lane) { return lane ^ 1; };
  for (int head = 0; head < 64; ++head) {
    for (int pair = 0; pair < 4096; pair += lanes, x += 2 * lanes, out += 2 * lanes) {
      const floats cos = get(cosines + pair), sin = get(sines + pair), p = get(x), q = get(x + lanes);
      set(out, xsimd::fma(choose(p, p, partner), choose(-sin, sin, front), p * choose(cos, cos, front)));
      set(out + lanes, xsimd::fma(choose(q, q, partner), choose(-sin, sin, back), q * choose(cos, cos, back)));
    }
  }
}

void softmax(output out, input s, input slope) {
  constexpr int packs = 128 / lanes;
  const auto larger = [](floats p, floats q) { return xsimd::max(p, q); };
  float keys[128];
  for (int key = 0; key < 128; ++key) keys[key] = static_cast<float>(key);
  for (int row = 0; row < 8192; ++row, s += 128, out += 128) {
    const floats query(keys[row % 128]), rate(slope[row / 128 % 8]);
    floats weight[packs], peak(minus_infinity), total(0.f);
    UNROLL for (int i = 0; i < packs; ++i) {
      fetch_ahead(s + i * lanes, out + i * lanes);
      const floats key = get(keys + i * lanes);
      const floats score = xsimd::fma(rate, key - query, get(s + i * lanes) * 0.125f);
      weight[i] = xsimd::select(key <= query, score, floats(minus_infinity));
      peak = larger(peak, weight[i]);
    }
    peak = fold(peak, larger);
    UNROLL for (int i = 0; i < packs; i += 4) {
      UNROLL for (int j = i; j < i + 4; ++j) weight[j] -= peak;
      exponentiate<4>(weight + i);
      total += (weight[i] + weight[i + 1]) + (weight[i + 2] + weight[i + 3]);
    }
    const floats factor = floats(1.f) / total_of(total);
    UNROLL for (int i = 0; i < packs; ++i) set(out + i * lanes, weight[i] * factor);
  }
}

void rmsnorm(output out, input x, input w) {
  for (int row = 0; row < 4096; ++row, x += 256, out += 256) {
    floats squares[4] = {floats(0.f), floats(0.f), floats(0.f), floats(0.f)};
    UNROLL for (int i = 0; i < 256 / lanes; ++i) {
      const floats value = get(x + i * lanes);
      squares[i % 4] = xsimd::fma(value, value, squares[i % 4]);
    }
    const floats mean = total_of((squares[0] + squares[1]) + (squares[2] + squares[3])) / 256.f;
    const floats factor = floats(1.f) / xsimd::sqrt(mean + rms_epsilon);
    for (int k = 0; k < 256; k += lanes) {
      fetch_ahead(x + k, out + k);
      set(out + k, get(x + k) * factor * get(w + k));
    }
  }
}

/// Adds four rows before touching the totals, which may not fit in registers.
void bias_grad(output out, input g) {
  floats totals[256 / lanes];
  for (floats& total : totals) total = floats(0.f);
  for (int row = 0; row < 4096; row += 4, g += 4 * 256) {
    UNROLL for (int i = 0; i < 256 / lanes; ++i) {
      const float* from = g + i * lanes;
      totals[i] += (get(from) + get(from + 256)) + (get(from + 512) + get(from + 768));
    }
  }
  for (int i = 0; i < 256 / lanes; ++i) set(out + i * lanes, totals[i]);
}

/// Like a matrix product: Rows points of a against Packs vectors of b's points, with the sums in registers.
template <int Rows, int Packs>
void pairwise(double* __restrict out, const double* __restrict a, const double* __restrict b) {
  constexpr int width = doubles::size, columns = Packs * width;
  static_assert(1000 % Rows == 0);
  alignas(64) double packed[128 * columns];
  for (int next = 0; next < 1000; next += columns) {
    const int first = std::min(next, 1000 - columns);
    for (int i = 0; i < 128 * columns; ++i) packed[i] = b[(first + i % columns) * 128 + i / columns];
    for (int row = 0; row < 1000; row += Rows) {
      doubles squares[Rows][Packs];
      UNROLL for (int i = 0; i < Rows * Packs; ++i) squares[i / Packs][i % Packs] = doubles(0.0);
      for (int k = 0; k < 128; ++k) {
        UNROLL for (int r = 0; r < Rows; ++r) {
          UNROLL for (int p = 0; p < Packs; ++p) {
            const doubles gap =
                doubles(a[(row + r) * 128 + k]) - doubles::load_aligned(packed + k * columns + p * width);
            squares[r][p] = xsimd::fma(gap, gap, squares[r][p]);
          }
        }
      }
      UNROLL for (int r = 0; r < Rows; ++r) {
        UNROLL for (int p = 0; p < Packs; ++p) squares[r][p].store_unaligned(out + (row + r) * 1000 + first +
                                                                             p * width);
      }
    }
  }
}

void stencil(output out, input x) {
  const auto point = [&](int at) {
    const floats around = get(x + at - 1024) + get(x + at + 1024) + get(x + at - 1) + get(x + at + 1);
    set(out + at, xsimd::fma(get(x + at), floats(-4.f), around));
  };
  for (int start = 1024; start < 1023 * 1024; start += 1024) {
    point(start + 1);
    for (int k = lanes; k < 1024 - lanes; k += lanes) point(start + k);
    point(start + 1023 - lanes);
  }
}

const bool entered = enter("hand", {{"context", context},
                                    {"bias_relu", bias_relu},
                                    {"outer", outer},
                                    {"column", column},
                                    {"chw", chw},
                                    {"hwc", hwc},
                                    {"hoist", hoist},
                                    {"gelu", gelu},
                                    {"tiny", tiny},
                                    {"transposed", transposed<16>},
                                    {"transposed", transposed<32>},
                                    {"transposed", transposed<64>},
                                    {"rope", rope},
                                    {"softmax", softmax},
                                    {"rmsnorm", rmsnorm},
                                    {"bias_grad", bias_grad},
                                    {"pairwise", pairwise<2, 5>},
                                    {"pairwise", pairwise<5, 2>},
                                    {"pairwise", pairwise<4, lanes == 16 ? 5 : 3>},
                                    {"stencil", stencil}});

}  // namespace
