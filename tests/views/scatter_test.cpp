// Scatters, and counting into bins.
#include <shapecast/shapecast.hpp>

#include "views/naive.hpp"

using namespace naive;

namespace {

/// Any indices of an axis, counted from either end.
tensor<int> draw_indices(generator& random, const indices& extents, index_t extent) {
  tensor<int> made{any_shape(extents)};
  const bool from_either_end = random.one_in(2);
  for (int& index : made) index = static_cast<int>(random.between(from_either_end ? -extent : 0, extent - 1));
  return made;
}

/// Folds the values, in row-major order, into the elements at `places`.
template <class T, class Fold>
array<T> folded(array<T> into, const tensor<int>& places, const array<T>& values, Fold fold) {
  const array<T> all = reference::broadcast_to(values, extents_of(places.shape()));
  for (index_t i = 0; i < places.size(); ++i) {
    T& element = into.values.data()[places.data()[i]];
    element = fold(element, all.values.data()[i]);
  }
  return into;
}

struct vertex : sc::axis<3> {};
struct edge : sc::axis<> {};
struct channel : sc::axis<2> {};

}  // namespace

TEMPLATE_TEST_CASE("a scatter folds each value in where a take would read it", "", float, int) {
  using T = TestType;
  for (int seed = 0; seed < 200; ++seed) {
    generator random(seed);
    indices extents = random.shape(3, 80, 1);
    const index_t axis = random.between(0, std::ssize(extents) - 1);
    at(extents, axis) = random.pick({1, 2, 5, 40, 700});
    const indices many = seed % 50 == 0 ? indices{30, 50} : random.shape(2, 150);
    const tensor<int> chosen = draw_indices(random, many, at(extents, axis));
    const tensor<int> places = sc::take(tensor_of(counting(extents)), chosen, axis);
    CAPTURE(seed, text_of(extents), axis, text_of(many));
    sample<T> x(random, extents, true), values(random, random.operand_of(extents_of(places.shape())), true);

    const array<T> sums = folded(x.values, places, values.values, std::plus<T>{});
    REQUIRE(difference(sc::scattered_add(x.view(), chosen, values.view(), axis), sums) == "");
    sc::scatter_add(x.view(), chosen, values.view() * 1, axis);
    REQUIRE(difference(x.view(), sums) == "");
    sc::scatter_max(x.view(), chosen, values.view(), axis);
    const array<T> highest = folded(sums, places, values.values, [](T a, T b) { return std::max(a, b); });
    REQUIRE(difference(x.view(), highest) == "");
    sc::take(x.view(), chosen, axis) = values.view() * 1;
    REQUIRE(difference(x.view(), folded(highest, places, values.values, [](T, T b) { return b; })) == "");
    REQUIRE(x.gaps_are_intact());
  }
}

TEST_CASE("assignment through take_along leaves the last value") {
  for (int seed = 0; seed < 100; ++seed) {
    generator random(seed);
    indices extents = random.shape(3, 80, 1), many = extents;
    const index_t axis = random.between(0, std::ssize(extents) - 1);
    at(extents, axis) = random.between(1, 6);
    for (index_t& extent : many) extent = extent == 1 ? random.between(1, 3) : random.one_in(3) ? 1 : extent;
    at(many, axis) = random.pick({0, 1, 9});
    const tensor<int> chosen = draw_indices(random, many, at(extents, axis));
    const tensor<int> places = sc::take_along(tensor_of(counting(extents)), chosen, axis);
    CAPTURE(seed);
    sample<int> x(random, extents), values(random, random.operand_of(extents_of(places.shape())));
    sc::take_along(x.view(), chosen, axis) = values.view();
    check(x.view(), folded(x.values, places, values.values, [](int, int b) { return b; }));
  }
}

TEST_CASE("static and named scatters") {
  tensor<int, sc::dims<vertex, channel>> x{{0, 1}, {2, 3}, {4, 5}};
  const tensor<std::uint8_t, shape<3>> chosen{2, 0, 2};
  sc::scatter_add<vertex>(x, chosen, tensor<int, shape<3, 1>>{{10}, {20}, {30}});
  check_values<int>(x, {20, 21, 2, 3, 44, 45});
  sc::scatter_min<1>(sc::transpose(x), chosen, tensor<int, shape<3>>{50, 7, 44});
  check_values<int>(x, {7, 7, 2, 3, 44, 44});

  const tensor<int, sc::dims<edge>> ends{1, -2};
  const auto lazy = sc::scattered_max<vertex>(x, ends, tensor<int, sc::dims<edge, channel>>{{9, 0}, {1, 1}});
  static_assert(std::is_same_v<sc::shape_of<decltype(lazy)>, sc::dims<vertex, channel>>);
  check_values<int>(lazy + 1, {8, 8, 10, 4, 45, 45});
  sc::scatter_add<0>(sc::flatten(sc::transpose(x)), ends, 100);
  check_values<int>(x, {7, 7, 102, 103, 44, 44});
}

TEST_CASE("scatters of other types") {
  const tensor<short, shape<dyn>> chosen{1, 1, 0};
  tensor<bool, shape<dyn>> flags{false, false, false};
  sc::scatter_add<0>(flags, chosen, true);
  check_values<bool>(flags, {true, true, false});
  tensor<std::complex<float>, shape<dyn>> z(shape<dyn>{2});
  sc::scatter_add<0>(z, chosen, std::complex<float>(1, 2));
  CHECK(z(1) == std::complex<float>(2, 4));
  tensor<double, shape<dyn>> x{0, 0};
  sc::scatter_max<0>(x, chosen, tensor<float, shape<3>>{NAN, 1, 2});
  check_values<double>(x, {2, NAN});
  tensor<std::string, shape<dyn>> words{"a", "b"};
  sc::scatter_add<0>(words, chosen, tensor<std::string, shape<3>>{"x", "y", "z"});
  CHECK(words(0) + words(1) == "azbxy");
}

TEST_CASE("a scatter reads its indices and values before it writes") {
  tensor<int, shape<dyn>> x{1, 2, 0};
  sc::scatter_add<0>(x, x, x);
  check_values<int>(x, {1, 3, 2});
  sc::scatter_add<0>(x, x - 1, sc::flip<0>(x) * 10);
  check_values<int>(x, {21, 13, 32});
  x = sc::scattered_add<0>(x, x % 3, x);
  check_values<int>(x, {42, 26, 64});
}

TEST_CASE("an empty destination may have strides of 0, as NumPy gives it") {
  int unused = 7;
  const auto empty = sc::view(&unused, any_shape{3, 0}, {0, 0});
  sc::scatter_add<0>(empty, tensor<int, shape<dyn>>{2}, 1);
  CHECK(unused == 7);
}

TEMPLATE_TEST_CASE("a scatter checks every index before it writes", "", shape<70>, any_shape) {
  auto x = tensor_of<TestType>(counting({70}));
  auto chosen = x;
  chosen(GENERATE(0, 63, 69)) = GENERATE(70, -71);
  CHECK_THROWS_AS(sc::scatter_add<0>(x, chosen, 1), std::out_of_range);
  CHECK_THROWS_AS(x = sc::scattered_min<0>(x, chosen, -1), std::out_of_range);
  CHECK_THROWS_AS(sc::scatter_add<0>(x, tensor<std::uint64_t, shape<1>>{UINT64_MAX}, 1), std::out_of_range);
  CHECK_THROWS_AS(sc::scatter_add<0>(x, x, tensor_of(counting({3}))), sc::shape_error);
  check(x, counting({70}));
}

TEST_CASE("long sums in a scatter are accurate, and take scratch only for the indices that occur") {
  const index_t extent = GENERATE(2, 30'000, 1'000'000), width = GENERATE(1, 8);
  tensor<float, dyn2> sums(dyn2{extent, width});
  tensor<int, shape<dyn>> chosen(shape<dyn>{20'000});
  chosen(0) = -1;
  sc::release_scratch();
  sc::scatter_add<0>(sums, chosen, 0.1f);
  CHECK(sums(0, 0) == static_cast<float>(19'999 * double{0.1f}));
  CHECK(sums(extent - 1, width - 1) == 0.1f);
  CHECK(sc::scratch_bytes() < 3'000'000);

  tensor<sc::float16, shape<2>> halves;
  sc::scatter_add<0>(halves, chosen, 0.25f);
  CHECK(halves(0) == 5000);
}

TEST_CASE("bincount") {
  const tensor<std::uint8_t, shape<2, 3>> pixels{{0, 3, 3}, {1, 3, 0}};
  const auto counts = sc::bincount(pixels, 5);
  static_assert(std::is_same_v<decltype(counts), const tensor<std::int64_t, shape<dyn>>>);
  check_values<std::int64_t>(counts, {2, 1, 0, 3, 0});
  static_assert(std::is_same_v<decltype(sc::bincount<4>(pixels)), tensor<std::int64_t, shape<4>>>);
  check_values<std::int64_t>(sc::bincount<2>(pixels > 0), {2, 4});
  check_values<float>(sc::bincount(pixels, 4, tensor<float, shape<3>>{0.5f, 1, 2}), {2.5f, 0.5f, 0, 4});
  check_values<std::uint64_t>(sc::bincount<4>(pixels, pixels * 80), {0, 80, 0, 720});
  CHECK(sc::bincount(tensor<int, shape<dyn>>{}, 0).size() == 0);

  CHECK_THROWS_AS(sc::bincount(pixels, 3), std::out_of_range);
  CHECK_THROWS_WITH(sc::bincount(tensor<int, shape<dyn>>{0, -1}, 3), "index -1 is out of range for 3 bins");
  CHECK_THROWS_AS(sc::bincount<3>(tensor<int, shape<2>>{0, -1}), std::out_of_range);
  CHECK_THROWS_AS(sc::bincount(pixels, -1), sc::shape_error);
  CHECK_THROWS_AS(sc::bincount(pixels, 4, tensor<float, shape<dyn>>{1, 2}), sc::shape_error);
}

TEMPLATE_TEST_CASE("a histogram agrees with its own edges, on them and beside them", "", float, double) {
  using T = TestType;
  for (int seed = 0; seed < 60; ++seed) {
    generator random(seed);
    const index_t bins = random.pick({1, 3, 10, 257});
    const double low = static_cast<double>(random.between(-900, 900)) / 7;
    const double high = low + static_cast<double>(random.between(1, 500)) / 9;
    const auto edges = sc::histogram(tensor<T, shape<0>>{}, bins, low, high).edges;
    REQUIRE(difference(edges, reference::read(sc::astype<T>(sc::linspace<double>(low, high, bins + 1))), 1e-6) == "");
    std::vector<T> values{NAN, INFINITY, -INFINITY};
    for (const T e : edges) values.insert(values.end(), {std::nextafter(e, T(-1e9)), e, std::nextafter(e, T(1e9))});
    array<std::int64_t> expected({bins});
    std::fill(expected.values.begin(), expected.values.end(), 3);
    ++expected.values.back();
    CAPTURE(seed);
    REQUIRE(difference(sc::histogram(sc::view(values, shape<dyn>{std::ssize(values)}), bins, low, high).counts,
                       expected) == "");
  }
}

TEST_CASE("a histogram's types and refusals") {
  const auto x = tensor_of(counting({200, 200}));
  const auto [counts, edges] = sc::histogram<2>(x, 0, 39'000);
  static_assert(std::is_same_v<decltype(edges), const tensor<double, shape<3>>>);
  check_values<std::int64_t>(counts, {19'500, 19'501});
  check_values<double>(sc::histogram(x, 2, 1, 1).edges, {0.5, 1, 1.5});
  CHECK_THROWS_AS(sc::histogram(x, 0, 0, 1), sc::shape_error);
  CHECK_THROWS_AS(sc::histogram(x, 2, 1, 0), std::invalid_argument);
  CHECK_THROWS_AS(sc::histogram(x, 2, 0, INFINITY), std::invalid_argument);
  CHECK_THROWS_AS(sc::histogram(x, 9, 1, 1 + 4e-16), std::invalid_argument);
}
