// GiNaC's expressions as entries, with its own Clifford algebra as the oracle.
#include <ginac/ginac.h>

#include <shapecast/shapecast.hpp>
#include <vector>

#include "../../docs/examples/dirac/oracle.hpp"
#include "support/catch.hpp"

namespace sc = shapecast;
using GiNaC::ex;

TEST_CASE("symbolic traces equal dirac_trace") {
  std::vector<dirac::momentum<ex>> momenta;
  for (const char* name : {"a", "b", "c", "d", "e", "f"}) {
    momenta.push_back(dirac::symbolic_momentum(name));
    const ex expected = dirac::ginac_trace(momenta);
    CAPTURE(momenta.size());
    CHECK(expected.is_zero() == (momenta.size() % 2 == 1));
    CHECK(dirac::trace(momenta, ex(GiNaC::I)).expand().is_equal(expected));
  }
}

TEST_CASE("symbolic coefficients, numbers and dense operands mix") {
  const GiNaC::symbol x("x");
  const GiNaC::symbol y("y");
  sc::lazy_sum<ex, sc::shape<4>> p;
  p.add(x, sc::one_hot<ex, 4>(0)).add(x + y, sc::one_hot<ex, 4>(3));
  const sc::tensor<int, sc::shape<4>> q{2, 5, 7, 2};
  CHECK(sc::einsum<"m,mn,n">(p, dirac::metric<ex>(), q).item().is_equal(-2 * y));
  CHECK(sc::to_dense(y * p)(3).is_equal(y * (x + y)));
  CHECK((p - p).nnz() == 0);
}
