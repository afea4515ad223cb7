// Prints the microseconds that one gradient takes, for a model of LAYERS layers, which are plain or RESIDUAL.
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <shapecast/shapecast.hpp>

#ifndef LAYERS
#define LAYERS 2
#endif

namespace {

namespace sc = shapecast;
using square = sc::shape<128, 128>;
using row = sc::shape<128>;

template <class X>
auto model(const X& x) {
  return sc::mean(sc::square(x));
}

template <class X, class W, class B, class... Rest>
auto model(const X& x, const W& w, const B& b, const Rest&... rest) {
#ifdef RESIDUAL
  return model(sc::let(x, [&](const auto& h) { return h + sc::relu(sc::matmul(h, w) + b); }), rest...);
#else
  return model(sc::relu(sc::matmul(x, w) + b), rest...);
#endif
}

template <std::size_t I>
auto parameter() {
  return sc::eval(sc::random_normal<float>(std::conditional_t<I % 2 == 0, square, row>{}, I, 0, 0.1f));
}

template <class... P>
int measure(const P&... parameters) {
  const sc::tensor x = sc::random_normal<float>(square{}, 99);
  double least = HUGE_VAL;
  for (int round = 0; round < 300; ++round) {
    const auto start = std::chrono::steady_clock::now();
    const auto gradients = sc::grad([&](const auto&... p) { return model(x, p...); }, parameters...);
    const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
    least = std::min(least, time.count());
    if (!std::isfinite(std::get<0>(gradients)(0, 0))) return 1;
  }
  std::printf("%.0f\n", least);
  return 0;
}

}  // namespace

int main() {
  return []<std::size_t... I>(std::index_sequence<I...>) { return measure(parameter<I>()...); }
  (std::make_index_sequence<2 * LAYERS>{});
}
