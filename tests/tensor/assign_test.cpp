#include "support/reference.hpp"

using reference::check_values;
using sc::any_shape;
using sc::dyn;
using sc::shape;
using sc::tensor;

namespace {

template <class D, class E>
concept can_set = requires(D& d, const E& e) {
  d = e;
};
template <class D, class E>
concept can_assign = requires(D& d, const E& e) {
  sc::assign(d, e);
};
template <class D, class E>
concept can_add_to = requires(D& d, const E& e) {
  d += e;
};
template <class D, class E>
concept can_divide = requires(D& d, const E& e) {
  d /= e;
};
template <class D, class E>
constexpr bool refuses = !can_set<D, E> && !can_assign<D, E> && !can_add_to<D, E>;

template <sc::index_t... N>
using ints = tensor<int, shape<N...>>;

}  // namespace

TEST_CASE("a tensor takes the shape of what it is assigned") {
  const tensor<int> source = ints<2, 2>{{1, 2}, {3, 4}};
  tensor<int> t(GENERATE(any_shape{0}, any_shape{4}, any_shape{3, 2, 2}));
  t = source + 1;
  CHECK(t.shape() == shape<2, 2>{});
  check_values<int>(t, {2, 3, 4, 5});
  t = tensor<int>(any_shape{0, 3}) + 1;
  CHECK(t.shape() == shape<0, 3>{});
}

TEST_CASE("a tensor can grow from an expression of itself") {
  tensor<int> t = ints<2>{1, 2};
  t = t + ints<2, 1>{{10}, {20}};
  check_values<int>(t, {11, 12, 21, 22});
  t = t + ints<1, 1, 1>{{{1}}};
  CHECK(t.shape() == shape<1, 2, 2>{});
  check_values<int>(t, {12, 13, 22, 23});
}

TEMPLATE_TEST_CASE("a scalar fills, and assign broadcasts the source", "", (shape<2, 3>), (shape<dyn, 3>), any_shape) {
  tensor<int, TestType> t(shape<2, 3>{});
  t = 7;
  check_values<int>(t, {7, 7, 7, 7, 7, 7});
  sc::assign(t, ints<3>{1, 2, 3});
  check_values<int>(t, {1, 2, 3, 1, 2, 3});
  t.view() = ints<2, 1>{{4}, {5}};
  check_values<int>(t, {4, 4, 4, 5, 5, 5});
}

TEMPLATE_TEST_CASE("a refused assignment changes nothing", "", shape<3>, shape<dyn>, any_shape) {
  tensor<std::uint8_t, TestType> t = tensor<std::uint8_t, shape<3>>{1, 2, 3};
  const tensor<std::uint8_t> other(GENERATE(any_shape{2, 3}, any_shape{1, 3}, any_shape{2}, any_shape{0}));
  CHECK_THROWS_AS(t += other, sc::shape_error);
  CHECK_THROWS_AS(sc::assign(t, other), sc::shape_error);
  CHECK_THROWS_AS(t = 256, std::overflow_error);
  CHECK_THROWS_AS(t += -1, std::overflow_error);
  if constexpr (sc::static_shape<TestType>) CHECK_THROWS_AS(t = other, sc::shape_error);
  check_values<std::uint8_t>(t, {1, 2, 3});
}

TEST_CASE("the destination never stretches") {
  tensor<int> one(any_shape{1});
  CHECK_THROWS_WITH((one += ints<3>{}), StartsWith("cannot assign (3,) to (1,)"));
  ints<dyn, 3> rows(shape<dyn, 3>{2});
  CHECK_THROWS_AS(rows = tensor<int>(any_shape{2, 1}), sc::shape_error);
  CHECK(rows.shape() == shape<2, 3>{});
}

TEMPLATE_TEST_CASE("a view that repeats an element along an axis cannot be written", "", shape<3>, any_shape) {
  int value = 1;
  const auto repeated = sc::view(&value, TestType(shape<3>{}), {0});
  CHECK_THROWS_AS((repeated += ints<3>{1, 2, 3}), sc::shape_error);
  CHECK(value == 1);
}

TEST_CASE("assignments that cannot work do not compile") {
  STATIC_REQUIRE(refuses<ints<3>, ints<2, 3>>);
  STATIC_REQUIRE(refuses<ints<2>, ints<2, 3>>);
  STATIC_REQUIRE(refuses<ints<1>, ints<3>>);
  STATIC_REQUIRE(refuses<ints<dyn, 2>, ints<dyn, 3>>);
  STATIC_REQUIRE((refuses<ints<3>, tensor<float>> && refuses<ints<3>, double>));
  STATIC_REQUIRE(refuses<tensor<float>, tensor<std::complex<float>>>);
  STATIC_REQUIRE(refuses<const ints<3>, int>);
  STATIC_REQUIRE(refuses<sc::tensor_view<const int>, int>);
  STATIC_REQUIRE(refuses<sc::tensor_view<int, shape<3>>, ints<4>>);
  STATIC_REQUIRE(refuses<decltype(ints<3>{} + 1), int>);
  STATIC_REQUIRE(refuses<ints<3>, std::string>);
  STATIC_REQUIRE((!can_set<ints<2, 3>, ints<3>> && can_assign<ints<2, 3>, ints<3>>));
  STATIC_REQUIRE((!can_divide<ints<3>, int> && can_divide<tensor<float>, int>));
  STATIC_REQUIRE(!std::is_constructible_v<ints<3>, ints<4>>);
  STATIC_REQUIRE(!std::is_constructible_v<ints<3>, tensor<float>>);
}

TEST_CASE("writing casts within a kind or upward") {
  tensor<float> t = tensor<double, shape<2>>{0.5, 1.5};
  t += ints<2>{1, 2};
  check_values<float>(t, {1.5, 3.5});
  check_values<std::int8_t>(tensor<std::int8_t>(ints<2>{300, -1}), {44, -1});
}

TEST_CASE("every compound assignment updates in place") {
  ints<dyn> t{12, -7};
  const int* elements = t.data();
  check_values<int>(t += 3, {15, -4});
  check_values<int>(t -= 1, {14, -5});
  check_values<int>(t *= t, {196, 25});
  check_values<int>(t %= 9, {7, 7});
  check_values<int>(t <<= ints<2>{1, 2}, {14, 28});
  check_values<int>(t >>= 1, {7, 14});
  check_values<int>(t &= 13, {5, 12});
  check_values<int>(t |= 2, {7, 14});
  check_values<int>(t.view() ^= 5, {2, 11});
  CHECK((&(t += 0) == &t && t.data() == elements));
  tensor<float, shape<2>> halves{1, 3};
  check_values<float>(halves /= 2, {0.5, 1.5});
}
