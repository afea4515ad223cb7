// Traces of slashed momenta, against the recursion over pairs. Small integers keep every value exact.
#include <complex>
#include <random>
#include <shapecast/shapecast.hpp>
#include <vector>

#include "../../docs/examples/dirac/dirac.hpp"
#include "support/catch.hpp"

namespace {

namespace sc = shapecast;
using complex = std::complex<double>;
using momenta = std::vector<dirac::momentum<complex>>;

constexpr complex imaginary{0, 1};

complex dot(const dirac::momentum<complex>& p, const dirac::momentum<complex>& q) {
  return p(0) * q(0) - p(1) * q(1) - p(2) * q(2) - p(3) * q(3);
}

complex pairwise_trace(const momenta& p) {
  complex total = p.empty() ? 4 : 0;
  for (std::size_t k = 1; k < p.size(); ++k) {
    momenta rest(p.begin() + 1, p.end());
    rest.erase(rest.begin() + static_cast<int>(k) - 1);
    total += (k % 2 == 1 ? 1.0 : -1.0) * dot(p[0], p[k]) * pairwise_trace(rest);
  }
  return total;
}

momenta random_momenta(std::size_t count, std::mt19937& random) {
  momenta made(count);
  for (auto& p : made) {
    for (int mu = 0; mu < 4; ++mu) p.set({mu}, static_cast<double>(random() % 9) - 4);
  }
  return made;
}

}  // namespace

TEST_CASE("traces of 2 to 12 slashed momenta follow the pairwise recursion") {
  std::mt19937 random(4);
  for (std::size_t count = 2; count <= 12; ++count) {
    const momenta p = random_momenta(count, random);
    const complex expected = pairwise_trace(p);
    CAPTURE(count);
    CHECK((expected == 0.0) == (count % 2 == 1));
    const sc::work_counter work;
    CHECK(dirac::trace(p, imaginary) == expected);
    CHECK(work.multiplications() <= 40 * static_cast<int>(count));  // dense takes 144 for each momentum
    CHECK(dirac::trace<sc::smallest_result_rank>(p, imaginary) == expected);
  }
}

TEST_CASE("einsum over lazy sums of Dirac matrices gives the trace of four") {
  std::mt19937 random(5);
  const momenta p = random_momenta(4, random);
  const auto gamma = dirac::gamma(imaginary);
  std::vector<sc::lazy_sum<complex, sc::shape<4, 4>>> slashed(4);
  for (std::size_t k = 0; k < 4; ++k) {
    for (int mu = 0; mu < 4; ++mu)
      slashed[k].add(mu == 0 ? p[k](mu) : -p[k](mu), sc::einsum<"m,mab">(sc::one_hot<complex, 4>(mu), gamma));
  }
  const complex expected =
      4.0 * (dot(p[0], p[1]) * dot(p[2], p[3]) - dot(p[0], p[2]) * dot(p[1], p[3]) + dot(p[0], p[3]) * dot(p[1], p[2]));
  CHECK(expected != 0.0);
  CHECK(sc::einsum<"ab,bc,cd,da">(slashed[0], slashed[1], slashed[2], slashed[3]).item() == expected);
}
