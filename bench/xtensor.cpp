// xtensor on xsimd, with static ranks, noalias, and anything costly evaluated before it is broadcast.
#if __has_include(<xtensor/xtensor.hpp>)
#include <xtensor/xadapt.hpp>
#include <xtensor/xarray.hpp>
#include <xtensor/xfixed.hpp>
#include <xtensor/xmanipulation.hpp>
#include <xtensor/xnoalias.hpp>
#include <xtensor/xtensor.hpp>
#include <xtensor/xview.hpp>
#else  // 0.26 moved the headers
#include <xtensor/containers/xadapt.hpp>
#include <xtensor/containers/xarray.hpp>
#include <xtensor/containers/xfixed.hpp>
#include <xtensor/containers/xtensor.hpp>
#include <xtensor/core/xnoalias.hpp>
#include <xtensor/misc/xmanipulation.hpp>
#include <xtensor/views/xview.hpp>
#endif

#include <array>
#include <cstddef>
#include <cstdint>

#include "bench.hpp"

namespace {

using namespace bench;

template <std::size_t... N, class T>
auto of(T* data) {
  const std::array<std::size_t, sizeof...(N)> shape{N...};
  return xt::adapt(+data, (1 * ... * N), xt::no_ownership(), shape);
}

template <class To, class From>
void write(To&& to, const From& from) {
  xt::noalias(to) = from;
}

constexpr auto now = xt::evaluation_strategy::immediate;

void context(output out, input x, input c) { write(of<64, 50, 128>(out), of<64, 50, 128>(x) + of<64, 1, 128>(c)); }

/// Which of the two is vectorised depends on the version.
void bias_relu(output out, input x, input b) {
  write(of<32, 128, 256>(out), xt::fmax(of<32, 128, 256>(x) + of<256>(b), 0.f));
}
void bias_relu_by_maximum(output out, input x, input b) {
  write(of<32, 128, 256>(out), xt::maximum(of<32, 128, 256>(x) + of<256>(b), 0.f));
}

void outer(output out, input a, input b) { write(of<1000, 1000>(out), of<1000, 1>(a) + of<1, 1000>(b)); }

void column(output out, input x, input a, input b) {
  write(of<256, 256>(out), of<256, 256>(x) * of<256, 1>(a) + of<256>(b));
}

void chw(output out, input x, input mean, input deviation) {
  write(of<3, 512, 512>(out), (of<3, 512, 512>(x) - of<3, 1, 1>(mean)) / of<3, 1, 1>(deviation));
}

void hwc(output out, const std::uint8_t* x, input mean, input deviation) {
  write(of<512, 512, 3>(out), (xt::cast<float>(of<512, 512, 3>(x)) - of<3>(mean)) / of<3>(deviation));
}

void hoist(output out, input x, input g, input p) {
  const xt::xtensor<float, 1> gain = xt::exp(of<256>(g));
  const xt::xtensor<float, 2> offset = xt::sin(of<128, 1>(p));
  write(of<32, 128, 256>(out), of<32, 128, 256>(x) * gain + offset);
}

void gelu(output out, input x, input b) {
  const auto z = of<32, 128, 256>(x) + of<256>(b);
  write(of<32, 128, 256>(out), 0.5f * z * (1.f + xt::tanh(gelu_scale * (z + gelu_cubic * z * z * z))));
}

constexpr auto tiny_step = [](auto& result, const auto& table, const auto& scale, const auto& shift) {
  write(result, table * scale + shift);
};
template <std::size_t... N>
xt::xtensor_fixed<float, xt::xshape<N...>> fixed() {
  return xt::zeros<float>({N...});
}
template <std::size_t... N>
xt::xarray<float> dynamic() {
  return xt::zeros<float>({N...});
}
void tiny(output out, input x, input a, input b) {
  repeat_tiny(out, x, a, b, fixed<4, 3>(), fixed<4, 1>(), fixed<3>(), tiny_step);
}
void tiny_xarray(output out, input x, input a, input b) {
  repeat_tiny(out, x, a, b, dynamic<4, 3>(), dynamic<4, 1>(), dynamic<3>(), tiny_step);
}

void transposed(output out, input a, input b) {
  write(of<1024, 1024>(out), of<1024, 1024>(a) + xt::transpose(of<1024, 1024>(b)));
}

void rope(output out, input x, input cosines, input sines) {
  const auto source = of<64, 128, 64>(x);
  auto target = of<64, 128, 64>(out);
  const auto every_other = [](auto& all, int first) {
    return xt::view(all, xt::all(), xt::all(), xt::range(first, 64, 2));
  };
  const auto re = every_other(source, 0), im = every_other(source, 1);
  const auto cos = of<128, 32>(cosines), sin = of<128, 32>(sines);
  write(every_other(target, 0), re * cos - im * sin);
  write(every_other(target, 1), re * sin + im * cos);
}

/// In steps, through the output: a column operand would stop exp from being vectorised.
void softmax(output out, input s, input slope) {
  const xt::xtensor<float, 1> keys = xt::arange<float>(128);
  const xt::xtensor<float, 2> ahead = keys - of<128, 1>(keys.data());
  const xt::xtensor<float, 3> bias = xt::where(ahead <= 0.f, of<8, 1, 1>(slope) * ahead, minus_infinity);
  auto weight = of<8, 8, 128, 128>(out);
  write(weight, of<8, 8, 128, 128>(s) * 0.125f + bias);
  write(weight, weight - xt::amax(weight, {3}, now | xt::keep_dims));
  write(weight, xt::exp(weight));
  write(weight, weight / xt::sum<float>(weight, {3}, now | xt::keep_dims));
}

/// An immediate reduction wants a container, so the squares pass through the output.
void rmsnorm(output out, input data, input w) {
  const auto x = of<32, 128, 256>(data);
  auto result = of<32, 128, 256>(out);
  write(result, x * x);
  const xt::xtensor<float, 3> factor =
      1.f / xt::sqrt(xt::sum<float>(result, {2}, now | xt::keep_dims) / 256.f + rms_epsilon);
  write(result, x * factor * of<256>(w));
}

void bias_grad(output out, input g) { write(of<256>(out), xt::sum<float>(of<32, 128, 256>(g), {0, 1}, now)); }

void pairwise(double* out, const double* a, const double* b) {
  write(of<1000, 1000>(out), xt::sum(xt::square(of<1000, 1, 128>(a) - of<1, 1000, 128>(b)), {2}));
}
void pairwise_by_rows(double* out, const double* a, const double* b) {
  auto squares = xt::xtensor<double, 2>::from_shape({1000, 128});
  for (int row = 0; row < 1000; ++row) {
    const auto gap = of<128>(a + row * 128) - of<1000, 128>(b);
    write(squares, gap * gap);
    write(of<1000>(out + row * 1000), xt::sum(squares, {1}, now));
  }
}

void stencil(output out, input x) {
  const auto source = of<1024, 1024>(x);
  auto target = of<1024, 1024>(out);
  const auto window = [](auto& all, int top, int left) {
    return xt::view(all, xt::range(top, top + 1022), xt::range(left, left + 1022));
  };
  write(window(target, 1, 1), window(source, 0, 1) + window(source, 2, 1) + window(source, 1, 0) +
                                  window(source, 1, 2) - 4.f * window(source, 1, 1));
}

const bool entered = enter("xtensor", {{"context", context},
                                       {"bias_relu", bias_relu},
                                       {"bias_relu", bias_relu_by_maximum},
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
                                       {"pairwise", pairwise_by_rows},
                                       {"stencil", stencil}}) &&
                     enter("xarray", {{"tiny", tiny_xarray}});

}  // namespace
