// Plain loops with constant bounds and no aliasing, vectorised as far as the compiler can. Also the reference.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "bench.hpp"

namespace {

using namespace bench;

void context(output out, input x, input c) {
  for (int batch = 0; batch < 64; ++batch, c += 128) {
    for (int token = 0; token < 50; ++token) {
      for (int k = 0; k < 128; ++k) *out++ = *x++ + c[k];
    }
  }
}

void bias_relu(output out, input x, input b) {
  for (int row = 0; row < 4096; ++row) {
    for (int k = 0; k < 256; ++k) *out++ = std::max(*x++ + b[k], 0.f);
  }
}

void outer(output out, input a, input b) {
  for (int row = 0; row < 1000; ++row) {
    for (int k = 0; k < 1000; ++k) *out++ = a[row] + b[k];
  }
}

void column(output out, input x, input a, input b) {
  for (int row = 0; row < 256; ++row) {
    for (int k = 0; k < 256; ++k) *out++ = *x++ * a[row] + b[k];
  }
}

void chw(output out, input x, input mean, input deviation) {
  for (int channel = 0; channel < 3; ++channel) {
    for (int pixel = 0; pixel < 512 * 512; ++pixel) *out++ = (*x++ - mean[channel]) / deviation[channel];
  }
}

void hwc(output out, const std::uint8_t* __restrict x, input mean, input deviation) {
  for (int pixel = 0; pixel < 512 * 512; ++pixel) {
    for (int channel = 0; channel < 3; ++channel)
      *out++ = (static_cast<float>(*x++) - mean[channel]) / deviation[channel];
  }
}

void hoist(output out, input x, input g, input p) {
  float gain[256], offset[128];
  std::transform(g, g + 256, gain, [](float value) { return std::exp(value); });
  std::transform(p, p + 128, offset, [](float value) { return std::sin(value); });
  for (int row = 0; row < 4096; ++row) {
    for (const float factor : gain) *out++ = *x++ * factor + offset[row % 128];
  }
}

void gelu(output out, input x, input b) {
  for (int row = 0; row < 4096; ++row) {
    for (int k = 0; k < 256; ++k) {
      const float z = *x++ + b[k];
      *out++ = 0.5f * z * (1 + std::tanh(gelu_scale * (z + gelu_cubic * z * z * z)));
    }
  }
}

void tiny(output out, input x, input a, input b) {
  repeat_tiny(out, x, a, b, std::array<float, 12>{}, std::array<float, 4>{}, std::array<float, 3>{},
              [](auto& result, const auto& table, const auto& scale, const auto& shift) {
                for (unsigned row = 0; row < 4; ++row) {
                  for (unsigned k = 0; k < 3; ++k) result[3 * row + k] = table[3 * row + k] * scale[row] + shift[k];
                }
              });
}

void transposed(output out, input a, input b) {
  for (int row = 0; row < 1024; ++row) {
    for (int k = 0; k < 1024; ++k) *out++ = *a++ + b[1024 * k + row];
  }
}

void rope(output out, input x, input cosines, input sines) {
  for (int head = 0; head < 64; ++head) {
    for (int pair = 0; pair < 4096; ++pair) {
      const float re = *x++, im = *x++;
      *out++ = re * cosines[pair] - im * sines[pair];
      *out++ = re * sines[pair] + im * cosines[pair];
    }
  }
}

void softmax(output out, input s, input slope) {
  for (int row = 0; row < 8192; ++row, s += 128, out += 128) {
    const int query = row % 128, seen = query + 1;
    for (int key = 0; key < seen; ++key) out[key] = s[key] / 8 + slope[row / 128 % 8] * static_cast<float>(key - query);
    float peak = minus_infinity, total = 0;
    for (int key = 0; key < seen; ++key) peak = std::max(peak, out[key]);
    for (int key = 0; key < seen; ++key) {
      out[key] = std::exp(out[key] - peak);
      total += out[key];
    }
    for (int key = 0; key < seen; ++key) out[key] /= total;
    std::fill(out + seen, out + 128, 0.f);
  }
}

void rmsnorm(output out, input x, input w) {
  for (int row = 0; row < 4096; ++row) {
    float squares = 0;
    for (int k = 0; k < 256; ++k) squares += x[k] * x[k];
    const float factor = 1 / std::sqrt(squares / 256 + rms_epsilon);
    for (int k = 0; k < 256; ++k) *out++ = *x++ * factor * w[k];
  }
}

void bias_grad(output out, input g) {
  std::fill(out, out + 256, 0.f);
  for (int row = 0; row < 4096; ++row) {
    for (int k = 0; k < 256; ++k) out[k] += *g++;
  }
}

void pairwise(double* __restrict out, const double* a, const double* b) {
  for (const double* p = a; p != a + 1000 * 128; p += 128) {
    for (const double* q = b; q != b + 1000 * 128; q += 128) {
      double squares = 0;
      for (int k = 0; k < 128; ++k) squares += (p[k] - q[k]) * (p[k] - q[k]);
      *out++ = squares;
    }
  }
}

void stencil(output out, input x) {
  for (int row = 1; row < 1023; ++row) {
    for (int at = 1024 * row + 1; at < 1024 * row + 1023; ++at) {
      out[at] = x[at - 1024] + x[at + 1024] + x[at - 1] + x[at + 1] - 4 * x[at];
    }
  }
}

const bool entered = enter("loop", {{"context", context},
                                    {"bias_relu", bias_relu},
                                    {"outer", outer},
                                    {"column", column},
                                    {"chw", chw},
                                    {"hwc", hwc},
                                    {"hoist", hoist},
                                    {"gelu", gelu},
                                    {"tiny", tiny},
                                    {"transposed", transposed},
                                    {"rope", rope},
                                    {"softmax", softmax},
                                    {"rmsnorm", rmsnorm},
                                    {"bias_grad", bias_grad},
                                    {"pairwise", pairwise},
                                    {"stencil", stencil}});

}  // namespace
