// Contracts traces of slashed momenta with symbolic components, and checks them against GiNaC's dirac_trace.
#include <iostream>
#include <string>
#include <vector>

#include "oracle.hpp"

int main() {
  std::vector<dirac::momentum<GiNaC::ex>> momenta;
  for (const char* name : {"a", "b", "c", "d", "e", "f"}) {
    momenta.push_back(dirac::symbolic_momentum(name));
    if (momenta.size() % 2 != 0) continue;
    const shapecast::work_counter work;
    const GiNaC::ex trace = dirac::trace(momenta, GiNaC::ex(GiNaC::I)).expand();
    const bool agrees = trace.is_equal(dirac::ginac_trace(momenta));
    std::cout << momenta.size() << " momenta: " << trace.nops() << " terms from " << work.multiplications()
              << " multiplications and " << work.additions() << " additions; "
              << (agrees ? "agrees with" : "differs from") << " dirac_trace\n";
    if (momenta.size() == 2) std::cout << "  " << trace << "\n";
    if (!agrees) return 1;
  }
}
