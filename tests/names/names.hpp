// Axis names, and tensors that have them.
#pragma once

#include <numeric>
#include <vector>

#include "support/catch.hpp"

#include <shapecast/shapecast.hpp>

namespace sc = shapecast;

namespace names {

struct batch : sc::axis<> {};
struct token : sc::axis<> {};
struct key : sc::axis<> {};
struct feature : sc::axis<4> {};

using activations = sc::dims<batch, token, feature>;

template <class... Axes>
using ints = sc::tensor<int, sc::dims<Axes...>>;

/// 0, 1, 2, ... in row-major order.
template <class S>
sc::tensor<int, S> counting(const S& shape) {
  sc::tensor<int, S> result(shape);
  std::iota(result.begin(), result.end(), 0);
  return result;
}

template <class E>
std::vector<int> values(const E& e) {
  return {e.begin(), e.end()};
}

}  // namespace names
