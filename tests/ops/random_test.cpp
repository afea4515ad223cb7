#include <shapecast/shapecast.hpp>

#include <bit>
#include <cmath>
#include <numbers>

#include "support/catch.hpp"

namespace sc = shapecast;
using sc::dyn;
using sc::shape;
using sc::tensor;

namespace {

template <class T>
using line = tensor<T, shape<dyn>>;
constexpr shape<dyn> many{100000};

template <class T>
std::uint64_t checksum(const line<T>& x) {
  std::uint64_t sum = 0;
  for (const T value : x) sum = sum * 1099511628211 + std::bit_cast<std::uint64_t>(double{value});
  return sum;
}

double moment(const line<double>& x, int power) {
  double sum = 0;
  for (const double value : x) sum += std::pow(value, power);
  return sum / static_cast<double>(x.size());
}

double mean_product(const line<double>& a, const line<double>& b, sc::index_t lag) {
  double sum = 0;
  for (sc::index_t i = lag; i < a.size(); ++i) sum += a(i) * b(i - lag);
  return sum / static_cast<double>(a.size());
}

}  // namespace

TEST_CASE("the generator gives the known answers of Philox 4x32-10") {
  constexpr auto zeros = sc::detail::philox(0, 0, 0), ones = sc::detail::philox(UINT64_MAX, UINT64_MAX, UINT64_MAX);
  STATIC_REQUIRE((zeros.first == 0xe169c58d'6627e8d5 && zeros.second == 0x9b00dbd8'bc57ac4c));
  STATIC_REQUIRE((ones.first == 0x41c83b0e'408f276d && ones.second == 0x6d5451fd'a20bc7c6));
}

TEST_CASE("random tensors have the same bits everywhere") {
  const line<double> x = sc::random_uniform(many, 1);
  CHECK(x(0) == 0x1.ca141d79c7d00p-1);
  CHECK(x(1) == 0x1.bf8b997d58102p-1);
  CHECK(checksum<double>(sc::random_uniform(many, 2, -0.3, 1.1)) == 0xb3e83b443746a745);
  CHECK(checksum<float>(sc::random_uniform<float>(many, 2, -0.3f, 1.1f)) == 0xbf1966c760000000);
  CHECK(checksum<double>(sc::random_normal(many, 2, 0.1, 0.7)) == 0x568c6ba3056fc935);
  CHECK(checksum<float>(sc::random_normal<float>(many, 2, 0.1f, 0.7f)) == 0x19aeced640000000);
}

TEST_CASE("the series behind random_normal agree with the standard functions") {
  for (std::int64_t n = std::int64_t{1} << 53; n > 0; n -= n / 7 + 1) {
    const double expected = -2 * std::log(static_cast<double>(n) * 0x1p-53);
    REQUIRE_THAT(sc::detail::squared_radius(n), WithinRel(expected, 1e-15));
  }
  for (int i = -100; i <= 100; ++i) {
    const double x = std::numbers::pi / 200 * i;
    REQUIRE_THAT(sc::detail::portable_sine(x), WithinRel(std::sin(x), 1e-15));
  }
}

TEST_CASE("random tensors have the right moments") {
  const line<double> u = sc::random_uniform(many, 3, -1, 1), z = sc::random_normal(many, 3);
  CHECK_THAT(moment(u, 1), WithinAbs(0, 0.008));
  CHECK_THAT(moment(u, 2), WithinAbs(1. / 3, 0.004));
  CHECK_THAT(moment(z, 1), WithinAbs(0, 0.013));
  CHECK_THAT(moment(z, 2), WithinAbs(1, 0.018));
  CHECK_THAT(moment(z, 3), WithinAbs(0, 0.05));
  CHECK_THAT(moment(z, 4), WithinAbs(3, 0.13));
  CHECK(sc::random_normal(many, 3, 5, 2)(7) == 5 + 2 * z(7));

  // Neighbours, nearby seeds and the two distributions are unrelated.
  CHECK_THAT(mean_product(z, z, 1), WithinAbs(0, 0.013));
  CHECK_THAT(mean_product(z, sc::random_normal(many, 4), 0), WithinAbs(0, 0.013));
  CHECK_THAT(mean_product(z, u, 0), WithinAbs(0, 0.008));
}

TEST_CASE("random_uniform never reaches its upper bound") {
  CHECK(sc::array_equal(sc::random_uniform<float>(many, 5, 1, std::nextafter(1.f, 2.f)), sc::ones<float>(many)));
  CHECK(sc::random_uniform<float>(many, 5, 2, 2)(0) == 2);
}

TEST_CASE("a random element depends only on the seed and its row-major position") {
  const line<float> flat = sc::random_normal<float>(many, 6);
  const auto lazy = sc::random_normal<float>(shape<70, 300>{}, 6);
  STATIC_REQUIRE(std::is_same_v<sc::shape_of<decltype(lazy)>, shape<70, 300>>);
  const auto expected = sc::view(flat.data(), shape<70, 300>{});
  CHECK(sc::array_equal(lazy, expected));
  CHECK(sc::array_equal(sc::random_normal<float>(sc::any_shape{70, 300}, 6), expected));
  CHECK(sc::array_equal(sc::transpose(lazy), sc::transpose(expected)));
  CHECK(lazy(69, 299) == expected(69, 299));
  CHECK(sc::random_normal<float>(shape<>{}, 6).item() == flat(0));
  CHECK(line<float>(sc::random_normal<float>(shape<dyn>{0}, 6)).size() == 0);
}

TEST_CASE("random tensors refuse meaningless parameters") {
  CHECK_THROWS_AS(sc::random_uniform(many, 0, 1, 0), std::invalid_argument);
  CHECK_THROWS_AS(sc::random_uniform(many, 0, -1e308, 1e308), std::invalid_argument);
  CHECK_THROWS_AS(sc::random_normal(many, 0, 0, -1), std::invalid_argument);
  CHECK_THROWS_AS(sc::random_normal(many, 0, std::nan(""), 1), std::invalid_argument);
}
