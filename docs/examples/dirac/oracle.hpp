// Symbolic momenta, and their trace by GiNaC's own Clifford algebra.
#pragma once

#include <ginac/ginac.h>

#include <string>
#include <vector>

#include "dirac.hpp"
#include "ginac_ring.hpp"

namespace dirac {

/// Its components are the symbols a0 to a3, if `name` is "a".
inline momentum<GiNaC::ex> symbolic_momentum(const std::string& name) {
  momentum<GiNaC::ex> p;
  for (int mu = 0; mu < 4; ++mu) p.set({mu}, GiNaC::symbol(name + std::to_string(mu)));
  return p;
}

/// `dirac_trace` answers in scalar products, which are then written out in components.
inline GiNaC::ex ginac_trace(const std::vector<momentum<GiNaC::ex>>& momenta) {
  const std::vector<GiNaC::symbol> names(momenta.size());
  GiNaC::scalar_products dots;
  GiNaC::ex chain = GiNaC::dirac_ONE();
  for (std::size_t a = 0; a < momenta.size(); ++a) {
    chain *= GiNaC::dirac_slash(names[a], 4);
    for (std::size_t b = 0; b < a; ++b) {
      const auto& p = momenta[a];
      const auto& q = momenta[b];
      dots.add(names[a], names[b], p(0) * q(0) - p(1) * q(1) - p(2) * q(2) - p(3) * q(3));
    }
  }
  return GiNaC::dirac_trace(chain).simplify_indexed(dots).expand();
}

}  // namespace dirac
