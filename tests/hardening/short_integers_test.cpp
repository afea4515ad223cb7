// Integer operations under a mask, which g++ at -O3 joins into AVX-512's masked instructions.
#include <algorithm>
#include <cstdint>
#include <shapecast/core.hpp>

#include "support/catch.hpp"

namespace sc = shapecast;

TEMPLATE_TEST_CASE("extremes of short integers work under a mask", "", std::uint8_t, std::int16_t) {
  constexpr sc::index_t length = 203;  // ends in part of a register
  using row = sc::tensor<TestType, sc::shape<sc::dyn>>;
  row a(sc::shape<sc::dyn>{length}), b = a;
  for (sc::index_t i = 0; i < length; ++i) {
    a(i) = static_cast<TestType>(10 + i * 7 % 90);
    b(i) = static_cast<TestType>(i * 11 % 120);
  }
  a(length - 2) = 3;
  a(length - 1) = 111;
  CHECK(sc::min(a).item() == 3);
  CHECK(sc::max(a).item() == 111);

  const row chosen = sc::where(a < 50, sc::maximum(a, b), sc::minimum(a, b));
  for (sc::index_t i = 0; i < length; ++i)
    REQUIRE(chosen(i) == (a(i) < 50 ? std::max(a(i), b(i)) : std::min(a(i), b(i))));
}
