// Each row as a user writes it. Every operand has a static shape, or every operand has any_shape.
#pragma once

#include <shapecast/shapecast.hpp>

#include <cstdint>
#include <string_view>

#include "bench.hpp"

namespace bench {

namespace sc = shapecast;

template <bool Static>
struct shapecast_rows {
  template <sc::index_t... N>
  static auto shape() {
    if constexpr (Static) {
      return sc::shape<N...>{};
    } else {
      return sc::any_shape{N...};
    }
  }
  template <sc::index_t... N, class T>
  static auto of(T* data) {
    return sc::view(data, shape<N...>());
  }
  template <sc::index_t... N>
  static auto zeros() {
    return sc::eval(sc::zeros<float>(shape<N...>()));
  }

  static void context(output out, input x, input c) { of<64, 50, 128>(out) = of<64, 50, 128>(x) + of<64, 1, 128>(c); }

  static void bias_relu(output out, input x, input b) {
    of<32, 128, 256>(out) = sc::relu(of<32, 128, 256>(x) + of<256>(b));
  }

  static void outer(output out, input a, input b) { of<1000, 1000>(out) = of<1000, 1>(a) + of<1, 1000>(b); }

  static void column(output out, input x, input a, input b) {
    of<256, 256>(out) = of<256, 256>(x) * of<256, 1>(a) + of<256>(b);
  }

  static void chw(output out, input x, input mean, input deviation) {
    of<3, 512, 512>(out) = (of<3, 512, 512>(x) - of<3, 1, 1>(mean)) / of<3, 1, 1>(deviation);
  }

  static void hwc(output out, const std::uint8_t* x, input mean, input deviation) {
    of<512, 512, 3>(out) = (sc::astype<float>(of<512, 512, 3>(x)) - of<3>(mean)) / of<3>(deviation);
  }

  static void hoist(output out, input x, input g, input p) {
    of<32, 128, 256>(out) = of<32, 128, 256>(x) * sc::exp(of<256>(g)) + sc::sin(of<128, 1>(p));
  }

  static auto gelu_of(const float* x, const float* b) {
    const auto z = of<32, 128, 256>(x) + of<256>(b);
    return 0.5f * z * (1.f + sc::tanh(gelu_scale * (z + gelu_cubic * z * z * z)));
  }

  static void gelu(output out, input x, input b) { of<32, 128, 256>(out) = gelu_of(x, b); }

  static void tiny(output out, input x, input a, input b) {
    repeat_tiny(
        out, x, a, b, zeros<4, 3>(), zeros<4, 1>(), zeros<3>(),
        [](auto& result, const auto& table, const auto& scale, const auto& shift) { result = table * scale + shift; });
  }

  static void transposed(output out, input a, input b) {
    of<1024, 1024>(out) = of<1024, 1024>(a) + sc::transpose(of<1024, 1024>(b));
  }

  static void rope(output out, input x, input cosines, input sines) {
    const auto re = sc::slice(of<8, 8, 128, 64>(x), sc::ellipsis, sc::range<0, sc::none, 2>());
    const auto im = sc::slice(of<8, 8, 128, 64>(x), sc::ellipsis, sc::range<1, sc::none, 2>());
    const auto cos = of<128, 32>(cosines), sin = of<128, 32>(sines);
    of<8, 8, 128, 32, 2>(out) = sc::stack<-1>(re * cos - im * sin, re * sin + im * cos);
  }

  static auto masked_scores(const float* s, const float* slope) {
    const auto key = sc::reshape(sc::arange<float, 128>(), shape<128>());
    const auto query = sc::unsqueeze<1>(key);
    return sc::where(key <= query, of<8, 8, 128, 128>(s) / 8 + of<8, 1, 1>(slope) * (key - query), minus_infinity);
  }

  static void softmax(output out, input s, input slope) {
    of<8, 8, 128, 128>(out) = sc::softmax<-1>(masked_scores(s, slope));
  }

  static void softmax_written(output out, input s, input slope) {
    of<8, 8, 128, 128>(out) = sc::let(masked_scores(s, slope), [](const auto& x) {
      return sc::let(sc::exp(x - sc::max<-1>(x, sc::keepdims)),
                     [](const auto& e) { return e / sc::sum<-1>(e, sc::keepdims); });
    });
  }

  static void rmsnorm(output out, input data, input w) {
    const auto x = of<32, 128, 256>(data);
    of<32, 128, 256>(out) = x * sc::rsqrt(sc::mean<-1>(sc::square(x), sc::keepdims) + rms_epsilon) * of<256>(w);
  }

  static void bias_grad(output out, input g) { of<256>(out) = sc::sum<0, 1>(of<32, 128, 256>(g)); }

  static void pairwise(double* out, const double* a, const double* b) {
    of<1000, 1000>(out) = sc::sum<-1>(sc::square(of<1000, 1, 128>(a) - of<1, 1000, 128>(b)));
  }

  static void stencil(output out, input data) {
    const auto x = of<1024, 1024>(data);
    const auto before = sc::range<0, -2>();
    const auto inner = sc::range<1, -1>();
    const auto after = sc::range<2, sc::none>();
    sc::slice(of<1024, 1024>(out), inner, inner) = sc::slice(x, before, inner) + sc::slice(x, after, inner) +
                                                   sc::slice(x, inner, before) + sc::slice(x, inner, after) -
                                                   4.f * sc::slice(x, inner, inner);
  }

  static bool enter_as(std::string_view contestant) {
    return enter(contestant, {{"context", context},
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
                              {"softmax_written", softmax_written},
                              {"rmsnorm", rmsnorm},
                              {"bias_grad", bias_grad},
                              {"pairwise", pairwise},
                              {"stencil", stencil}});
  }
};

}  // namespace bench
