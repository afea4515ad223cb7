// Eigen's Array over mapped memory, with outer axes looped over and invariants hoisted by hand. Where Eigen can
// broadcast, both that and a loop over rows are entered.
#include <Eigen/Core>

#include <cmath>
#include <complex>
#include <cstdint>
#include <type_traits>

#include "bench.hpp"

namespace {

using namespace bench;

template <int N, class T = float>
using line = Eigen::Array<T, 1, N>;

template <class Plain, class T>
using mapped = Eigen::Map<std::conditional_t<std::is_const_v<T>, const Plain, Plain>>;

/// The `index`th run of N elements.
template <int N, class T>
auto run(T* data, int index = 0) {
  return mapped<line<N, std::remove_const_t<T>>, T>(data + index * N);
}

/// The `index`th block of Rows by N. Eigen has a limit on fixed sizes.
template <int Rows, int N, class T>
auto grid(T* data, int index = 0) {
  using plain = Eigen::Array<std::remove_const_t<T>, Eigen::Dynamic, N, Eigen::RowMajor>;
  return mapped<plain, T>(data + index * Rows * N, Rows, N);
}

void context(output out, input x, input c) {
  for (int n = 0; n < 64; ++n) grid<50, 128>(out, n) = grid<50, 128>(x, n).rowwise() + run<128>(c, n);
}
void context_by_rows(output out, input x, input c) {
  for (int r = 0; r < 3200; ++r) run<128>(out, r) = run<128>(x, r) + run<128>(c, r / 50);
}

void bias_relu(output out, input x, input b) {
  grid<4096, 256>(out) = (grid<4096, 256>(x).rowwise() + run<256>(b)).cwiseMax(0.f);
}
void bias_relu_by_rows(output out, input x, input b) {
  for (int r = 0; r < 4096; ++r) run<256>(out, r) = (run<256>(x, r) + run<256>(b)).cwiseMax(0.f);
}

void outer(output out, input a, input b) {
  grid<1000, 1000>(out) = run<1000>(b).replicate<1000, 1>().colwise() + run<1000>(a).transpose();
}
void outer_by_rows(output out, input a, input b) {
  for (int r = 0; r < 1000; ++r) run<1000>(out, r) = run<1000>(b) + a[r];
}

void column(output out, input x, input a, input b) {
  grid<256, 256>(out) = (grid<256, 256>(x).colwise() * run<256>(a).transpose()).rowwise() + run<256>(b);
}
void column_by_rows(output out, input x, input a, input b) {
  for (int r = 0; r < 256; ++r) run<256>(out, r) = run<256>(x, r) * a[r] + run<256>(b);
}

void chw(output out, input x, input mean, input deviation) {
  for (int n = 0; n < 3; ++n) grid<512, 512>(out, n) = (grid<512, 512>(x, n) - mean[n]) / deviation[n];
}

void hwc(output out, const std::uint8_t* __restrict x, input mean, input deviation) {
  constexpr int pixels = 512 * 512;
  grid<pixels, 3>(out) = (grid<pixels, 3>(x).cast<float>().rowwise() - run<3>(mean)).rowwise() / run<3>(deviation);
}
void hwc_by_rows(output out, const std::uint8_t* __restrict x, input mean, input deviation) {
  const line<1536> means = run<3>(mean).replicate<1, 512>(), deviations = run<3>(deviation).replicate<1, 512>();
  for (int r = 0; r < 512; ++r) run<1536>(out, r) = (run<1536>(x, r).cast<float>() - means) / deviations;
}

template <bool ByRows>
void hoist(output out, input x, input g, input p) {
  const line<256> gain = run<256>(g).exp();
  const line<128> offset = run<128>(p).sin();
  if constexpr (ByRows) {
    for (int r = 0; r < 4096; ++r) run<256>(out, r) = run<256>(x, r) * gain + offset(r % 128);
  } else {
    for (int n = 0; n < 32; ++n) {
      grid<128, 256>(out, n) = (grid<128, 256>(x, n).rowwise() * gain).colwise() + offset.transpose();
    }
  }
}

void gelu(output out, input x, input b) {
  for (int r = 0; r < 4096; ++r) {
    const auto z = run<256>(x, r) + run<256>(b);
    run<256>(out, r) = 0.5f * z * (1.f + Eigen::tanh(gelu_scale * (z + gelu_cubic * z.cube())));
  }
}

void tiny(output out, input x, input a, input b) {
  repeat_tiny(out, x, a, b, Eigen::Array<float, 4, 3, Eigen::RowMajor>::Zero().eval(), Eigen::Array4f::Zero().eval(),
              line<3>::Zero().eval(), [](auto& result, const auto& table, const auto& scale, const auto& shift) {
                result = (table.colwise() * scale).rowwise() + shift;
              });
}

void transposed(output out, input a, input b) {
  grid<1024, 1024>(out) = grid<1024, 1024>(a) + grid<1024, 1024>(b).transpose();
}

/// A rotation is a complex product, which Eigen vectorises where it would not a stride of 2.
void rope(output out, input x, input cosines, input sines) {
  using pair = std::complex<float>;
  line<4096, pair> rotation;
  rotation.real() = run<4096>(cosines);
  rotation.imag() = run<4096>(sines);
  const auto* from = reinterpret_cast<const pair*>(x);
  auto* to = reinterpret_cast<pair*>(out);
  for (int head = 0; head < 64; ++head) run<4096>(to, head) = run<4096>(from, head) * rotation;
}

void softmax(output out, input s, input slope) {
  const line<128> keys = line<128>::LinSpaced(0.f, 127.f);
  for (int r = 0; r < 8192; ++r) {
    const int query = r % 128;
    line<128> weight = run<128>(s, r) * 0.125f + slope[r / 128 % 8] * (keys - static_cast<float>(query));
    weight.tail(127 - query) = minus_infinity;  // select() is not vectorised
    weight = Eigen::exp(weight - weight.maxCoeff());
    run<128>(out, r) = weight * (1.f / weight.sum());
  }
}
/// Skips the masked keys, for which Eigen's exp gives slow subnormals on some processors.
void softmax_of_seen(output out, input s, input slope) {
  const line<128> keys = line<128>::LinSpaced(0.f, 127.f);
  for (int r = 0; r < 8192; ++r) {
    const int query = r % 128;
    line<128> weight = run<128>(s, r) * 0.125f + slope[r / 128 % 8] * (keys - static_cast<float>(query));
    auto seen = weight.head(query + 1);
    seen = Eigen::exp(seen - seen.maxCoeff());
    weight.tail(127 - query) = 0.f;
    run<128>(out, r) = weight * (1.f / weight.sum());
  }
}

void rmsnorm(output out, input x, input w) {
  for (int r = 0; r < 4096; ++r) {
    const float factor = 1.f / std::sqrt(run<256>(x, r).square().mean() + rms_epsilon);
    run<256>(out, r) = run<256>(x, r) * factor * run<256>(w);
  }
}

void bias_grad(output out, input g) { run<256>(out) = grid<4096, 256>(g).colwise().sum(); }
void bias_grad_by_rows(output out, input g) {
  run<256>(out) = run<256>(g);
  for (int r = 1; r < 4096; ++r) run<256>(out) += run<256>(g, r);
}

void pairwise(double* __restrict out, const double* a, const double* b) {
  for (int p = 0; p < 1000; ++p) {
    for (int q = 0; q < 1000; ++q) *out++ = (run<128>(a, p) - run<128>(b, q)).square().sum();
  }
}

void stencil(output out, input x) {
  const auto all = grid<1024, 1024>(x);
  const auto from = [&](int top, int left) { return all.block(top, left, 1022, 1022); };
  grid<1024, 1024>(out).block(1, 1, 1022, 1022) = from(0, 1) + from(2, 1) + from(1, 0) + from(1, 2) - 4.f * from(1, 1);
}

const bool entered = enter("Eigen", {{"context", context},
                                     {"context", context_by_rows},
                                     {"bias_relu", bias_relu},
                                     {"bias_relu", bias_relu_by_rows},
                                     {"outer", outer},
                                     {"outer", outer_by_rows},
                                     {"column", column},
                                     {"column", column_by_rows},
                                     {"chw", chw},
                                     {"hwc", hwc},
                                     {"hwc", hwc_by_rows},
                                     {"hoist", hoist<false>},
                                     {"hoist", hoist<true>},
                                     {"gelu", gelu},
                                     {"tiny", tiny},
                                     {"transposed", transposed},
                                     {"rope", rope},
                                     {"softmax", softmax},
                                     {"softmax", softmax_of_seen},
                                     {"rmsnorm", rmsnorm},
                                     {"bias_grad", bias_grad},
                                     {"bias_grad", bias_grad_by_rows},
                                     {"pairwise", pairwise},
                                     {"stencil", stencil}});

}  // namespace
