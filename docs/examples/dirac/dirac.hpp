// Dirac matrices and traces of slashed momenta, for any type of entry that has an imaginary unit.
#pragma once

#include <shapecast/shapecast.hpp>
#include <string>
#include <vector>

namespace dirac {

namespace sc = shapecast;

template <class T>
using momentum = sc::sparse_tensor<T, sc::shape<4>>;

/// diag(1, -1, -1, -1)
template <class T>
sc::sparse_tensor<T, sc::shape<4, 4>> metric() {
  sc::sparse_tensor<T, sc::shape<4, 4>> g;
  for (int mu = 0; mu < 4; ++mu) g.set({mu, mu}, T(mu == 0 ? 1 : -1));
  return g;
}

/// The chiral representation. The axes are the Lorentz index, the row and the column.
template <class T>
sc::sparse_tensor<T, sc::shape<4, 4, 4>> gamma(const T& i) {
  const T one(1);
  const T zero(0);
  const T pauli[4][2][2] = {
      {{one, zero}, {zero, one}}, {{zero, one}, {one, zero}}, {{zero, -i}, {i, zero}}, {{one, zero}, {zero, -one}}};
  sc::sparse_tensor<T, sc::shape<4, 4, 4>> made;
  for (int mu = 0; mu < 4; ++mu) {
    for (int row = 0; row < 2; ++row) {
      for (int column = 0; column < 2; ++column) {
        const T& value = pauli[mu][row][column];
        made.set({mu, row, column + 2}, value);
        made.set({mu, row + 2, column}, mu == 0 ? value : -value);
      }
    }
  }
  return made;
}

/// The trace of the product of the slashed momenta, of which there is at least one.
template <sc::contraction_strategy Strategy = sc::fewest_operations, class T>
T trace(const std::vector<momentum<T>>& momenta, const T& i) {
  const auto gammas = gamma(i);
  const auto g = metric<T>();
  const auto index = [](std::string stem, std::size_t k) { return stem += std::to_string(k); };
  sc::network<T> net;
  std::vector<typename sc::network<T>::node> factors;
  for (std::size_t k = 0; k < momenta.size(); ++k) {
    factors.push_back(net.tensor(gammas, {index("mu", k), index("s", k), index("s", (k + 1) % momenta.size())}));
    factors.push_back(net.tensor(g, {index("mu", k), index("nu", k)}));
    factors.push_back(net.tensor(momenta[k], {index("nu", k)}));
  }
  return net.template evaluate<Strategy>(net.product(factors)).item();
}

}  // namespace dirac
