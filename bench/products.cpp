// Every contestant of the rows that multiply matrices. "hand" is OpenBLAS on one thread.
#include <cblas.h>

#include <Eigen/Core>
#include <shapecast/shapecast.hpp>

#include <algorithm>
#include <array>
#include <string_view>

#include "shapecast_rows.hpp"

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

template <bool Static>
struct ours {
  template <sc::index_t... N, class T>
  static auto of(T* data) {
    return shapecast_rows<Static>::template of<N...>(data);
  }

  template <int M, int K, int N>
  static void product(output out, input a, input b) {
    if constexpr (N == 1) {
      of<M>(out) = sc::matmul(of<M, K>(a), of<K>(b));
    } else if constexpr (M == 1) {
      of<N>(out) = sc::matmul(of<K>(a), of<K, N>(b));
    } else {
      of<M, N>(out) = sc::matmul(of<M, K>(a), of<K, N>(b));
    }
  }

  static void dense(output out, input x, input w, input b) {
    of<32, 256>(out) = sc::relu(sc::matmul(of<32, 784>(x), of<784, 256>(w)) + of<256>(b));
  }

  static void scores(output out, input q, input k) {
    of<8, 8, 128, 128>(out) = sc::matmul(of<8, 8, 128, 64>(q), sc::swapaxes<-1, -2>(of<8, 8, 128, 64>(k)));
  }
};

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

void loop_4x4(output out, input a, input b) {
  repeat_4x4<std::array<float, 16>>(out, a, b, [](auto& z, const auto& x, const auto& y) {
    by_loop::multiply(z.data(), x.data(), y.data(), 4, 4, 4);
  });
}
void static_4x4(output out, input a, input b) {
  repeat_4x4<sc::tensor<float, sc::shape<4, 4>>>(out, a, b,
                                                 [](auto& z, const auto& x, const auto& y) { z = sc::matmul(x, y); });
}
void eigen_4x4(output out, input a, input b) {
  repeat_4x4<Eigen::Matrix<float, 4, 4, Eigen::RowMajor>>(
      out, a, b, [](auto& z, const auto& x, const auto& y) { z.noalias() = x * y; });
}

// (256, 256) (256, 256) (256, 32), which is cheapest from the right. Here "hand" is matmul in that order.
void loop_chain(output out, input a, input b, input c) {
  float right[256 * 32];
  by_loop::multiply(right, b, c, 256, 256, 32);
  by_loop::multiply(out, a, right, 256, 256, 32);
}
void ordered_chain(output out, input a, input b, input c) {
  using at = ours<true>;
  at::of<256, 32>(out) = sc::matmul(at::of<256, 256>(a), sc::matmul(at::of<256, 256>(b), at::of<256, 32>(c)));
}
void static_chain(output out, input a, input b, input c) {
  using at = ours<true>;
  at::of<256, 32>(out) = sc::einsum<"ij,jk,kl->il">(at::of<256, 256>(a), at::of<256, 256>(b), at::of<256, 32>(c));
}
void run_time_chain(output out, input a, input b, input c) {
  using at = ours<false>;
  at::of<256, 32>(out) = sc::einsum("ij,jk,kl->il", at::of<256, 256>(a), at::of<256, 256>(b), at::of<256, 32>(c));
}

const bool entered = [] {
  openblas_set_num_threads(1);
  enter_products<plain<by_loop>>("loop");
  enter_products<plain<by_openblas>>("hand");
  enter_products<plain<by_eigen>>("Eigen");
  enter_products<ours<true>>("static");
  enter_products<ours<false>>("any_shape");
  enter("loop", {{"matmul_4x4", loop_4x4}, {"einsum_chain", loop_chain}});
  enter("hand", {{"einsum_chain", ordered_chain}});
  enter("static", {{"matmul_4x4", static_4x4}, {"einsum_chain", static_chain}});
  enter("any_shape", {{"einsum_chain", run_time_chain}});
  return enter("Eigen", {{"matmul_4x4", eigen_4x4}});
}();

}  // namespace
