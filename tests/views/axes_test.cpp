// The views that strides express, in both forms and on every kind of shape.
#include "views/naive.hpp"

using namespace naive;

TEMPLATE_TEST_CASE("axes are added, dropped, reordered and reversed", "", fixed, mixed, unranked) {
  using K = TestType;
  using S = typename K::type;
  const ints a = counting({2, 3, 4});
  auto x = tensor_of<S>(a);

  check_as<gives<K, shape<2, 1, 3, 4>, shape<dyn, 1, 3, 4>>>(sc::unsqueeze<1>(x), unsqueezed(a, 1));
  check_as<gives<K, dyn4>>(sc::unsqueeze(x, -1), unsqueezed(a, 3));
  check_as<any_shape>(sc::unsqueeze(x, sc::axes{-1, 0}), reshaped(a, {1, 2, 3, 4, 1}));
  const auto wide = sc::unsqueeze<0, -1>(x);
  check_as<gives<K, shape<2, 3, 4, 1>, shape<dyn, 3, 4, 1>>>(sc::squeeze<0>(wide), unsqueezed(a, 3));
  check_as<gives<K, dyn4>>(sc::squeeze(wide, -1), unsqueezed(a, 0));
  check_as<any_shape>(sc::squeeze(wide, sc::axes{0, 4}), a);
  check_as<gives<K, S, any_shape>>(sc::squeeze(wide), a);

  check_as<gives<K, shape<4, 3, 2>, shape<4, 3, dyn>>>(sc::transpose(x), permuted(a, {2, 1, 0}));
  check_as<gives<K, shape<3, 4, 2>, shape<3, 4, dyn>>>(sc::permute<1, -1, 0>(x), permuted(a, {1, 2, 0}));
  check_as<gives<K, dyn3>>(sc::permute(x, sc::axes{2, 0, -2}), permuted(a, {2, 0, 1}));
  check_as<gives<K, shape<2, 4, 3>, shape<dyn, 4, 3>>>(sc::swapaxes<-1, -2>(x), permuted(a, {0, 2, 1}));
  check_as<gives<K, dyn3>>(sc::swapaxes(x, 1, 1), a);
  check_as<gives<K, shape<3, 4, 2>, shape<3, 4, dyn>>>(sc::moveaxis<0, -1>(x), permuted(a, {1, 2, 0}));
  check_as<gives<K, dyn3>>(sc::moveaxis(x, 2, 0), permuted(a, {2, 0, 1}));

  check_as<S>(sc::flip<0, -1>(x), flipped(flipped(a, 0), 2));
  check_as<S>(sc::flip(x, 1), flipped(a, 1));
  check_as<S>(sc::flip(x), flipped(flipped(flipped(a, 0), 1), 2));
}

TEMPLATE_TEST_CASE("diagonals, windows and pieces", "", fixed, mixed, unranked) {
  using K = TestType;
  const ints a = counting({2, 3, 4});
  auto x = tensor_of<typename K::type>(a);

  check_as<gives<K, shape<4, 2>, shape<4, dyn>>>(sc::diagonal(x), diagonal_of(a, 0, 0, 1));
  check_as<gives<K, shape<2, 2>, shape<dyn, 2>>>(sc::diagonal<1, -1, 2>(x), diagonal_of(a, 2, 1, 2));
  for (index_t offset = -5; offset <= 5; ++offset) {
    check_as<gives<K, shape<4, dyn>>>(sc::diagonal(x, offset), diagonal_of(a, offset, 0, 1));
    check_as<gives<K, dyn2>>(sc::diagonal(x, offset, -1, 1), diagonal_of(a, offset, 2, 1));
  }

  check_as<gives<K, shape<2, 3, 2, 3>, shape<dyn, 3, 2, 3>>>(sc::sliding_window<-1, 3>(x), windows_of(a, 2, 3));
  check_as<gives<K, shape<2, dyn, 4, dyn>, shape<dyn, dyn, 4, dyn>>>(sc::sliding_window<1>(x, 2), windows_of(a, 1, 2));
  for (index_t width = 0; width <= 4; ++width)
    check_as<gives<K, dyn4>>(sc::sliding_window(x, width, 2), windows_of(a, 2, width));

  const auto [left, right] = sc::split<-1, 2>(x);
  check_as<gives<K, shape<2, 3, 2>, shape<dyn, 3, 2>>>(left, sliced(a, 2, {0, 2}));
  check(right, sliced(a, 2, {2, 4}));
  check_as<gives<K, shape<2, dyn, 4>, shape<dyn, dyn, 4>>>(sc::split<1>(x, 3).at(2), sliced(a, 1, {2, 3}));
  check_as<gives<K, dyn3>>(sc::split(x, 2, 0).at(1), sliced(a, 0, {1, 2}));
  CHECK(sc::split(x, 4, -1).size() == 4);
}

TEMPLATE_TEST_CASE("broadcasts are views with strides of zero", "", fixed, mixed, unranked) {
  using K = TestType;
  auto x = tensor_of<typename K::type>(counting({2, 3, 4}));
  const auto column = sc::slice(x, sc::all, sc::range<1, 2>());
  const ints a = sliced(counting({2, 3, 4}), 1, {1, 2});
  const ints wide = reference::broadcast_to(a, {2, 2, 5, 4});

  check_as<shape<2, 2, 5, 4>>(sc::broadcast_to<shape<2, 2, 5, 4>>(column), wide);
  check_as<any_shape>(sc::broadcast_to(column, any_shape{2, 2, 5, 4}), wide);
  using kept = std::conditional_t<std::is_same_v<K, unranked>, shape<2, dyn, 5, dyn>,
                                  gives<K, shape<2, 2, 5, 4>, shape<2, dyn, 5, 4>>>;
  check_as<kept>(sc::expand<2, -1, 5, -1>(column), wide);
  check_as<dyn4>(sc::expand(column, {2, -1, 5, -1}), wide);
  check(sc::expand(column, {-1, 0, -1}), ints({2, 0, 4}));

  const auto [first, second] = sc::broadcast_arrays(column, x);
  check_as<typename K::type>(first, reference::broadcast_to(a, {2, 3, 4}));
  CHECK((first.strides()[1] == 0 && second.data() == x.data()));
}

TEST_CASE("static extents survive a chain, on memory and on an expression") {
  const auto chain = [](const auto& e) {
    return sc::diagonal<0, 1, 1>(
        sc::flip<0>(sc::slice(sc::transpose(sc::reshape<-1, 4>(e)), sc::range<1, none>(), sc::range<0, none, 2>())));
  };
  const auto x = tensor_of<shape<2, 3, 4>>(counting({2, 3, 4}));
  const ints expected = taken(counting({24}), 0, build({2}, [](const indices& i) { return i[0] == 0 ? 11 : 18; }));
  check_as<shape<2>>(chain(x), expected);
  check_as<shape<2>>(chain(x + 1), plus(expected, 1));
}

TEST_CASE("views work in constant expressions") {
  constexpr auto result = [] {
    tensor<int, shape<2, 2>> x{{1, 2}, {3, 4}};
    sc::slice(x, sc::all, 0) = sc::diagonal(x) * 10;
    return sc::eval(sc::concat<0>(sc::transpose(x), sc::roll<1>(x, 1)));
  }();
  check_values<int>(result, {10, 40, 2, 4, 2, 10, 4, 40});
}

TEST_CASE("a view can be written unless it may reach an element twice") {
  auto x = tensor_of(counting({3, 3}));
  const auto& constant = x;
  static_assert(writable<decltype(sc::transpose(x))> && writable<decltype(sc::diagonal(x))>);
  static_assert(writable<decltype(sc::split<0, 3>(x)[0])> && writable<decltype(sc::flatten(sc::flip(x)))>);
  static_assert(!writable<decltype(sc::transpose(constant))> && !writable<decltype(sc::transpose(x + 1))>);
  static_assert(!writable<decltype(sc::flatten(sc::flip(constant)))> &&
                !writable<decltype(sc::take<0>(constant, {0}))>);
  static_assert(!writable<decltype(sc::flip(sc::eval(x)))> && !writable<decltype(sc::flatten(sc::eval(x)))>);
  static_assert(!writable<decltype(sc::take<0>(sc::eval(x), {0}))>);
  static_assert(!writable<decltype(sc::slice(sc::expand<2, 3, 3>(x), 0))>);
  static_assert(!writable<decltype(sc::sliding_window<0, 2>(x))> && !writable<decltype(sc::tile<1>(x))>);
  static_assert(!writable<decltype(sc::sliding_window<0, 2>(sc::take<0>(x, {0, 1})))>);
  static_assert(!writable<decltype(sc::repeat<0>(x, 2))> && !writable<decltype(sc::roll<0>(x, 1))>);
  static_assert(!writable<decltype(sc::concat(x, x))> && !writable<decltype(sc::tril(x))>);

  sc::diagonal(x) = -1;
  sc::split<1, 3>(x)[2] += 10;
  check_values<int>(x, {-1, 1, 12, 3, -1, 15, 6, 7, 9});
}

TEST_CASE("bad run-time axes and extents throw") {
  auto x = tensor_of(counting({2, 3, 4}));
  using sc::shape_error;
  CHECK_THROWS_WITH(sc::flip(x, 3), "axis 3 is out of range for shape (2, 3, 4)");
  CHECK_THROWS_AS(sc::flip(x, sc::axes{0, -3}), shape_error);
  CHECK_THROWS_AS(sc::unsqueeze(x, -5), shape_error);
  CHECK_THROWS_AS(sc::unsqueeze<4>(x), shape_error);
  CHECK_THROWS_AS(sc::unsqueeze(x, sc::axes{1, -4}), shape_error);
  CHECK_THROWS_AS(sc::squeeze<1>(x), shape_error);
  CHECK_THROWS_AS(sc::permute(x, sc::axes{0, 1}), shape_error);
  CHECK_THROWS_AS(sc::permute(x, sc::axes{0, 1, 1}), shape_error);
  CHECK_THROWS_AS(sc::swapaxes(x, 0, PTRDIFF_MIN), shape_error);
  CHECK_THROWS_AS(sc::moveaxis(x, 3, 0), shape_error);
  CHECK_THROWS_AS(sc::diagonal(x, 0, 1, -2), shape_error);
  CHECK_THROWS_AS(sc::broadcast_to(x, any_shape{3, 4}), shape_error);
  CHECK_THROWS_AS(sc::broadcast_to(x, any_shape{2, 1, 4}), shape_error);
  CHECK_THROWS_AS(sc::expand(x, {-1, 2, 3, 4}), shape_error);
  CHECK_THROWS_AS(sc::expand(x, {index_t{1} << 58, 2, 3, 4}), shape_error);
  CHECK_THROWS_AS(sc::broadcast_arrays(x, sc::transpose(x)), shape_error);
  for (const index_t bad : {index_t{-1}, index_t{5}, PTRDIFF_MIN, PTRDIFF_MAX}) {
    CHECK_THROWS_AS(sc::sliding_window(x, bad, 2), shape_error);
    CHECK_THROWS_AS(sc::split(x, bad, 2), shape_error);
  }
  CHECK_THROWS_AS(sc::split(x, 0, 2), shape_error);
  CHECK(sc::diagonal(x, PTRDIFF_MIN).size() + sc::diagonal(x, PTRDIFF_MAX).size() == 0);

  const tensor<int> deep{any_shape(indices(32, 1))};
  CHECK_THROWS_AS(sc::unsqueeze(deep, 0), shape_error);
  CHECK_THROWS_AS(sc::slice(deep, sc::newaxis), shape_error);
  CHECK_THROWS_AS(sc::sliding_window(deep, 1, 0), shape_error);
}
