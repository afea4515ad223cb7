// Checks gradients against central differences.
#pragma once

#include <cmath>
#include <functional>
#include <shapecast/shapecast.hpp>

#include "support/catch.hpp"
#include "support/random.hpp"

namespace differences {

using sc::any_shape;
using sc::dyn;
using sc::index_t;

template <index_t... N>
using fixed = sc::tensor<double, sc::shape<N...>>;

/// Values with no ties among them, and almost surely none within a step of a kink.
template <class S>
sc::tensor<double, S> draw(reference::generator& random, const S& shape, double low = -1, double high = 1) {
  sc::tensor<double, S> made(shape);
  for (double& x : made) x = low + (high - low) * static_cast<double>(random.between(1, 1 << 30)) / (1 << 30);
  return made;
}

/// A sum with a different weight for each element, so that a cotangent in the wrong place shows.
template <class E>
auto score(const E& e) {
  static const auto weights = [] {
    reference::generator random(1);
    return draw(random, sc::shape<4096>{}, 0.5, 2);
  }();
  return sc::sum(e * sc::view(weights.data(), e.shape()));
}

inline void check_slopes(const std::function<double()>& loss, double* x, const double* gradient, index_t size) {
  constexpr double step = 1e-6;
  const double noise = 1e-6 + 1e-8 * std::abs(loss());
  for (index_t i = 0; i < size; ++i) {
    const double was = x[i];
    x[i] = was + step;
    const double above = loss();
    x[i] = was - step;
    const double below = loss();
    x[i] = was;
    CAPTURE(i);
    REQUIRE(std::abs(gradient[i] - (above - below) / (2 * step)) <= noise + 1e-6 * std::abs(gradient[i]));
  }
}

/// The values come from `value_and_grad` too, so that each loss is compiled once.
template <class F, class... P>
double check(F f, P... p) {
  const auto result = sc::value_and_grad(f, p...);
  static_assert(std::is_same_v<decltype(result.second), std::tuple<P...>>);
  const std::function<double()> loss = [&] { return sc::value_and_grad(f, p...).first; };
  int parameter = 0;
  const auto check_one = [&](auto& x, const auto& gradient) {
    CAPTURE(parameter, sc::to_string(x.shape()));
    REQUIRE(gradient.shape() == x.shape());
    check_slopes(loss, x.data(), gradient.data(), x.size());
    ++parameter;
  };
  std::apply([&](const auto&... gradients) { (check_one(p, gradients), ...); }, result.second);
  return result.first;
}

/// Calls `test(operand)` for each of many seeds. `operand(low, high)` draws tensors whose shapes broadcast together.
inline void for_random_shapes(const std::function<void(std::function<sc::tensor<double>(double, double)>)>& test) {
  for (int seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    reference::generator random(seed);
    const reference::indices full = random.shape(4, 40);
    test([&](double low, double high) { return draw(random, any_shape(random.operand_of(full)), low, high); });
  }
}

template <class E>
std::vector<double> values(const E& e) {
  return {e.begin(), e.end()};
}
using list = std::vector<double>;

}  // namespace differences
