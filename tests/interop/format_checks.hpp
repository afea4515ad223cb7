// What must hold of both fmt and std::format.
#pragma once

#include <complex>
#include <sstream>

#include "checks.hpp"

namespace checks {

struct streamed {
  friend std::ostream& operator<<(std::ostream& out, streamed /*value*/) { return out << "s"; }
};

/// `format(pattern, values...)` reads its pattern at run time.
template <class Error, class Format>
std::vector<std::string> check_format(Format format) {
  report r;
  const double values[] = {1, -2.5, 30, 0.125};
  const auto x = sc::view(values, sc::any_shape{2, 2});
  r.expect_text(format("x = {};", x), "x = [[ 1.    -2.5  ]\n [30.     0.125]];");
  r.expect_text(format("{:.1f}", x), "[[ 1.0 -2.5]\n [30.0  0.1]]");
  r.expect_text(format("{0:+6.2f}", sc::view(values, sc::any_shape{2})), "[ +1.00  -2.50]");
  r.expect_text(format("{:.2e}", sc::view(values + 2, sc::any_shape{})), "3.00e+01");
  r.expect_text(format("{:.2f}", sc::view(values, sc::any_shape{0, 3})), "[]");
  r.expect_text(format("{:#x}", sc::arange<int>(2000)), "[  0x0   0x1   0x2 ... 0x7cd 0x7ce 0x7cf]");

  std::ostringstream stream;
  stream << sc::arange<int>(2000);
  r.expect_text(format("{}", sc::arange<int>(2000)), stream.str().c_str());

  const std::complex<double> waves[] = {{1, 2}, {-0.5, -1e-9}, {3, 1e-9}};
  r.expect_text(format("{:.1g}", sc::view(waves, sc::any_shape{3})), "[       1+2j -0.5-1e-09j    3+1e-09j]");
  const sc::float16 halves[] = {0.5f, 1.25f};
  r.expect_text(format("{:.2f}", sc::view(halves, sc::any_shape{2})), "[0.50 1.25]");
  r.expect_text(format("{} {:.3f}", halves[1], sc::bfloat16(3)), "1.25 3.000");
  r.expect_text(format("{} {:>8}", sc::shape<4>{}, x.shape()), "(4,)   (2, 2)");

  const streamed pair[2];
  r.expect_text(format("{}", sc::view(pair, sc::any_shape{2})), "[s s]");
  r.expect_error<Error>([&] { format("{:3}", sc::view(pair, sc::any_shape{2})); }, "no formatter");
  r.expect_error<Error>([&] { format("{:d}", x); }, "");
  r.expect_error<Error>([&] { format("{:{}}", x, 5); }, "another argument");
  return r.failures;
}

}  // namespace checks
