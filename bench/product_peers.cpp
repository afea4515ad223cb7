// The rows that multiply matrices, as loops, in Eigen and in OpenBLAS on one thread, which is "hand".
#include <cblas.h>

#include <Eigen/Core>

#include <algorithm>
#include <array>

#include "products.hpp"

namespace {

using namespace bench;

using row_major = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Each back end multiplies (M, K) by (K, N), or by the transpose of (N, K).
struct by_loop {
  static void multiply(output out, input a, input b, int m, int k, int n, bool turned = false) {
    std::fill_n(out, m * n, 0.f);
    for (int i = 0; i < m; ++i) {
      for (int p = 0; p < k; ++p) {
        for (int j = 0; j < n; ++j) out[i * n + j] += a[i * k + p] * b[turned ? j * k + p : p * n + j];
      }
    }
  }
};

struct by_openblas {
  static void multiply(output out, input a, input b, int m, int k, int n, bool turned = false) {
    if (n == 1) return cblas_sgemv(CblasRowMajor, CblasNoTrans, m, k, 1, a, k, b, 1, 0, out, 1);
    if (m == 1 && !turned) return cblas_sgemv(CblasRowMajor, CblasTrans, k, n, 1, b, n, a, 1, 0, out, 1);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, turned ? CblasTrans : CblasNoTrans, m, n, k, 1, a, k, b, turned ? k : n, 0,
                out, n);
  }
};

struct by_eigen {
  static void multiply(output out, input a, input b, int m, int k, int n, bool turned = false) {
    using operand = Eigen::Map<const row_major>;
    Eigen::Map<row_major> result(out, m, n);
    if (turned) {
      result.noalias() = operand(a, m, k) * operand(b, n, k).transpose();
    } else {
      result.noalias() = operand(a, m, k) * operand(b, k, n);
    }
  }
};

template <class Backend>
struct plain {
  template <int M, int K, int N>
  static void product(output out, input a, input b) {
    Backend::multiply(out, a, b, M, K, N);
  }

  static void dense(output out, input x, input w, input b) {
    Backend::multiply(out, x, w, 32, 784, 256);
    for (int i = 0; i < 32; ++i) {
      for (int j = 0; j < 256; ++j) out[i * 256 + j] = std::max(out[i * 256 + j] + b[j], 0.f);
    }
  }

  static void scores(output out, input q, input k) {
    for (int h = 0; h < 64; ++h)
      Backend::multiply(out + h * 128 * 128, q + h * 128 * 64, k + h * 128 * 64, 128, 64, 128, true);
  }
};

void loop_4x4(output out, input a, input b) {
  repeat_4x4<std::array<float, 16>>(out, a, b, [](auto& z, const auto& x, const auto& y) {
    by_loop::multiply(z.data(), x.data(), y.data(), 4, 4, 4);
  });
}
void eigen_4x4(output out, input a, input b) {
  repeat_4x4<Eigen::Matrix<float, 4, 4, Eigen::RowMajor>>(
      out, a, b, [](auto& z, const auto& x, const auto& y) { z.noalias() = x * y; });
}

void loop_chain(output out, input a, input b, input c) {
  float right[256 * 32];
  by_loop::multiply(right, b, c, 256, 256, 32);
  by_loop::multiply(out, a, right, 256, 256, 32);
}

const bool entered = [] {
  openblas_set_num_threads(1);
  enter_products<plain<by_loop>>("loop");
  enter_products<plain<by_openblas>>("hand");
  enter_products<plain<by_eigen>>("Eigen");
  enter("loop", {{"matmul_4x4", loop_4x4}, {"einsum_chain", loop_chain}});
  return enter("Eigen", {{"matmul_4x4", eigen_4x4}});
}();

}  // namespace
