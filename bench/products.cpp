// The rows that multiply matrices, in shapecast.
#include "products.hpp"

#include "shapecast_rows.hpp"

namespace {

using namespace bench;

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

void static_4x4(output out, input a, input b) {
  repeat_4x4<sc::tensor<float, sc::shape<4, 4>>>(out, a, b,
                                                 [](auto& z, const auto& x, const auto& y) { z = sc::matmul(x, y); });
}

// (256, 256) (256, 256) (256, 32), which is cheapest from the right. Here "hand" is matmul in that order.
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
  enter_products<ours<true>>("static");
  enter_products<ours<false>>("any_shape");
  enter("hand", {{"einsum_chain", ordered_chain}});
  enter("static", {{"matmul_4x4", static_4x4}, {"einsum_chain", static_chain}});
  return enter("any_shape", {{"einsum_chain", run_time_chain}});
}();

}  // namespace
