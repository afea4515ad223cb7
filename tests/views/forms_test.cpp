// The lazy rearrangements, in both forms and on every kind of shape.
#include "views/naive.hpp"

using namespace naive;
using sc::pad_mode;

TEMPLATE_TEST_CASE("tile, repeat, concat and stack", "", fixed, mixed, unranked) {
  using K = TestType;
  const ints a = counting({2, 3, 4});
  const ints b = plus(a, 100);
  const auto x = tensor_of<typename K::type>(a);
  const auto y = tensor_of<typename K::type>(b);

  check_as<gives<K, shape<2, 6, 4>, shape<dyn, 6, 4>>>(sc::tile<2, 1>(x), tiled(a, {2, 1}));
  check_as<gives<K, dyn4>>(sc::tile(x, {2, 1, 1, 3}), tiled(a, {2, 1, 1, 3}));
  check_as<gives<K, shape<2, 6, 4>, shape<dyn, 6, 4>>>(sc::repeat<1, 2>(x), repeated(a, 1, 2));
  check_as<gives<K, shape<2, 3, dyn>, shape<dyn, 3, dyn>>>(sc::repeat<-1>(x, 3), repeated(a, 2, 3));
  check_as<gives<K, dyn3>>(sc::repeat(x, 2, 0), repeated(a, 0, 2));

  check_as<gives<K, shape<2, 9, 4>, shape<dyn, 9, 4>>>(sc::concat<1>(x, y, x), joined(joined(a, b, 1), a, 1));
  check_as<gives<K, dyn3>>(sc::concat(x, y, -1), joined(a, b, 2));
  check_as<gives<K, shape<2, 3, 4, 2>, shape<dyn, 3, 4, 2>>>(sc::stack<-1>(x, y), stacked(a, b, 3));
  check_as<gives<K, dyn4>>(sc::stack(x, y, 1), stacked(a, b, 1));
}

TEMPLATE_TEST_CASE("pad, roll, take and the triangles", "", fixed, mixed, unranked) {
  using K = TestType;
  using S = typename K::type;
  const ints a = counting({2, 3, 4});
  const auto x = tensor_of<S>(a);

  check_as<gives<K, shape<2, 6, 4>, shape<dyn, 6, 4>>>(sc::pad<1, 2, 1>(x, 7),
                                                       padded(a, 1, 2, 1, pad_mode::constant, 7));
  check_as<gives<K, shape<2, 3, dyn>, shape<dyn, 3, dyn>>>(sc::pad<-1>(x, 5, 0, pad_mode::reflect),
                                                           padded(a, 2, 5, 0, pad_mode::reflect));
  check_as<gives<K, dyn3>>(sc::pad(x, {{1, 0}, {0, 0}, {0, 0}}), padded(a, 0, 1, 0, pad_mode::constant));
  check_as<S>(sc::roll<-1>(x, 1), rolled(a, 2, 1));
  check_as<S>(sc::roll(x, -4, 1), rolled(a, 1, -4));
  check_as<S>(sc::roll(x, 5), reshaped(rolled(counting({24}), 0, 5), a.shape));

  const ints chosen = plus(counting({1, 1, 5}), -3);
  const auto i = tensor_of<shape<1, 1, 5>>(chosen);
  check_as<gives<K, shape<2, 5, 4>, shape<dyn, 5, 4>>>(sc::take<1>(x, sc::flatten(i)),
                                                       taken(a, 1, reshaped(chosen, {5})));
  check_as<gives<K, shape<dyn, dyn, dyn, dyn, dyn>>>(sc::take(x, i, -1), taken(a, 2, chosen));
  check_as<gives<K, shape<2, 3, 5>, shape<dyn, 3, 5>>>(sc::take_along<-1>(x, i), taken_along(a, 2, chosen));
  check_as<gives<K, shape<dyn, dyn, 5>>>(sc::take_along(x, i, 2), taken_along(a, 2, chosen));

  check_as<S>(sc::tril(x), triangle(a, 0, true));
  check_as<S>(sc::triu(x, 1), triangle(a, 1, false));
}

TEST_CASE("a join promotes its operands, and takes static extents from any of them") {
  const tensor<std::uint8_t, shape<dyn, 1>> a{{1}, {200}};
  const tensor<std::int8_t, shape<2, 2>> b{{-1, -2}, {-3, -4}};
  static_assert(std::is_same_v<sc::shape_of<decltype(sc::concat<1>(a, b))>, shape<2, 3>>);
  check_values<std::int16_t>(sc::concat<1>(a, b), {1, -1, -2, 200, -3, -4});
  check_values<bool>(sc::stack<-1>(a > 1, a < 9), {false, true, true, false});
}

TEST_CASE("padding gives what NumPy gives") {
  const auto x = tensor_of(plus(counting({3}), 1));
  check_values<int>(sc::pad(x, 2), {0, 0, 1, 2, 3, 0, 0});
  check_values<int>(sc::pad(x, 2, pad_mode::edge), {1, 1, 1, 2, 3, 3, 3});
  check_values<int>(sc::pad(x, 4, pad_mode::reflect), {1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3});
  check_values<int>(sc::pad(x, 4, pad_mode::wrap), {3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1});
}

TEST_CASE("bad arguments to a rearrangement throw") {
  const auto x = tensor_of(counting({2, 3}));
  const auto line = tensor_of(counting({3}));
  const auto empty = tensor_of(ints({0}));
  using sc::shape_error;
  for (const index_t bad : {index_t{-1}, PTRDIFF_MIN, PTRDIFF_MAX}) {
    CHECK_THROWS_AS(sc::tile(x, {1, bad}), shape_error);
    CHECK_THROWS_AS(sc::repeat(x, bad, 0), shape_error);
    CHECK_THROWS_AS(sc::pad<0>(x, 1, bad), shape_error);
  }
  CHECK_THROWS_AS(sc::tile(x, {index_t{1} << 32, index_t{1} << 32}), shape_error);
  CHECK_THROWS_AS(sc::concat(x, line, 0), shape_error);
  CHECK_THROWS_AS(sc::concat(x, x, 2), shape_error);
  CHECK_THROWS_AS(sc::concat(x, tensor_of(counting({1, 1})), 0), shape_error);
  CHECK_THROWS_AS(sc::stack(x, line, 0), shape_error);
  CHECK_THROWS_AS(sc::pad(x, {{1, 1}}), shape_error);
  CHECK_THROWS_AS(sc::pad(empty, 1, pad_mode::edge), shape_error);
  CHECK_THROWS_AS(sc::pad(x, 1, index_t{1} << 40), std::overflow_error);
  CHECK_THROWS_AS(sc::roll(x, 1, 2), shape_error);
  CHECK_THROWS_AS(sc::tril(line), shape_error);
  CHECK_THROWS_AS(sc::take_along(x, line, 1), shape_error);
  CHECK_THROWS_AS(sc::take_along(x, tensor_of(ints({3, 1})), 1), shape_error);
  check_values<int>(sc::roll(line, PTRDIFF_MIN, 0), {2, 0, 1});
  check_values<int>(sc::tril(x, PTRDIFF_MAX), {0, 1, 2, 3, 4, 5});
  check_values<int>(sc::tril(x, PTRDIFF_MIN), {0, 0, 0, 0, 0, 0});
}
