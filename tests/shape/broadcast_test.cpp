#include <optional>

#include "support/random.hpp"

using sc::any_shape;
using sc::broadcast_shapes;
using sc::broadcastable;
using sc::dyn;
using sc::index_t;
using sc::shape;

namespace {

/// Whether the shapes give Result in either order, as types and as run-time values.
template <class A, class B, class Result>
constexpr bool gives = std::is_same_v<sc::broadcast_t<A, B>, Result>&& std::is_same_v<sc::broadcast_t<B, A>, Result> &&
                       (!sc::static_shape<A> || !sc::static_shape<B> ||
                        broadcast_shapes(any_shape(A{}), B{}) == Result{});

template <class... S>
concept can_call = requires(S... s) {
  broadcast_shapes(s...);
};

template <class A, class B>
void check_refused() {
  STATIC_REQUIRE((!broadcastable<A, B> && !broadcastable<B, A> && !can_call<A, B>));
  CHECK_THROWS_AS(broadcast_shapes(any_shape(A{}), B{}), sc::shape_error);
}

using maybe_shape = std::optional<any_shape>;

maybe_shape join(const maybe_shape& a, const maybe_shape& b) {
  try {
    return a && b ? maybe_shape(broadcast_shapes(*a, *b)) : std::nullopt;
  } catch (const sc::shape_error&) {
    return std::nullopt;
  }
}

maybe_shape naive_join(const any_shape& a, const any_shape& b) {
  try {
    return any_shape(reference::broadcast(reference::extents_of(a), reference::extents_of(b)));
  } catch (const std::domain_error&) {
    return std::nullopt;
  }
}

any_shape small_shape(reference::generator& random) {
  reference::indices extents(static_cast<std::size_t>(random.between(0, 4)));
  for (index_t& extent : extents) extent = random.pick({0, 1, 1, 1, 2, 2, 3});
  return any_shape(extents);
}

constexpr index_t big = index_t{1} << 32;

}  // namespace

TEST_CASE("static shapes broadcast at compile time") {
  STATIC_REQUIRE(gives<shape<5>, shape<3, 5>, shape<3, 5>>);
  STATIC_REQUIRE(gives<shape<5, 1>, shape<1, 4>, shape<5, 4>>);
  STATIC_REQUIRE(gives<shape<>, shape<2, 3>, shape<2, 3>>);
  STATIC_REQUIRE(gives<shape<2, 3, 4>, shape<4>, shape<2, 3, 4>>);
  STATIC_REQUIRE(gives<shape<2, 3, 4>, shape<3, 4>, shape<2, 3, 4>>);
  STATIC_REQUIRE(gives<shape<2, 3, 4>, shape<2, 1, 4>, shape<2, 3, 4>>);
  STATIC_REQUIRE(gives<shape<0, 3>, shape<1, 3>, shape<0, 3>>);
  STATIC_REQUIRE(std::is_same_v<sc::broadcast_t<shape<2, 1, 1>, shape<3, 1>, shape<4>>, shape<2, 3, 4>>);
}

TEST_CASE("shapes that do not broadcast are refused") {
  check_refused<shape<2, 3, 4>, shape<2, 4>>();
  check_refused<shape<4, 3>, shape<4>>();
  check_refused<shape<4, 3>, shape<2, 3>>();
  check_refused<shape<0>, shape<2>>();
  check_refused<shape<big, 1>, shape<big>>();
  STATIC_REQUIRE(!broadcastable<shape<2>, shape<3>, shape<1>>);
  STATIC_REQUIRE(!broadcastable<shape<2>, shape<dyn>, shape<3>>);
  STATIC_REQUIRE(!broadcastable<shape<dyn, 2>, shape<3>>);
  STATIC_REQUIRE((!broadcastable<shape<2>, int> && !can_call<shape<2>, int>));
}

TEST_CASE("static extents that clash are refused even beside any_shape") {
  STATIC_REQUIRE(!broadcastable<shape<2>, shape<3>, any_shape>);
  STATIC_REQUIRE(!broadcastable<shape<2>, any_shape, shape<3>>);
  STATIC_REQUIRE(!broadcastable<any_shape, shape<2>, shape<3>>);
  STATIC_REQUIRE(broadcastable<any_shape, shape<2>, shape<3, 1>>);
}

TEST_CASE("a run-time extent takes a static one, after a check") {
  STATIC_REQUIRE(gives<shape<dyn>, shape<3>, shape<3>>);
  STATIC_REQUIRE(gives<shape<dyn>, shape<0>, shape<0>>);
  STATIC_REQUIRE(gives<shape<dyn>, shape<1>, shape<dyn>>);
  STATIC_REQUIRE(gives<shape<dyn, 1>, shape<dyn>, shape<dyn, dyn>>);
  STATIC_REQUIRE(gives<any_shape, shape<>, any_shape>);
  STATIC_REQUIRE(broadcast_shapes(shape<dyn>{1}, shape<3>{}) == shape<3>{});
  STATIC_REQUIRE(broadcast_shapes(shape<dyn, 1>{2}, any_shape{4, 1, 1}, shape<dyn>{5}) == shape<4, 2, 5>{});
  CHECK_THROWS_AS(broadcast_shapes(shape<dyn>{2}, shape<3>{}), sc::shape_error);
  CHECK_THROWS_AS(broadcast_shapes(shape<dyn>{2}, shape<dyn>{3}), sc::shape_error);
  CHECK_THROWS_AS(broadcast_shapes(shape<dyn, 1>{big}, shape<dyn>{big}), sc::shape_error);
}

TEST_CASE("the rule is NumPy's, and is commutative, associative and idempotent") {
  int accepted = 0;
  for (int seed = 0; seed < 1000; ++seed) {
    reference::generator random(seed);
    const any_shape a = small_shape(random);
    const any_shape b = small_shape(random);
    const any_shape c = small_shape(random);
    CAPTURE(a, b, c);
    REQUIRE((join(a, b) == naive_join(a, b)));
    REQUIRE((join(a, b) == join(b, a)));
    REQUIRE((join(join(a, b), c) == join(a, join(b, c))));
    REQUIRE((join(a, a) == maybe_shape(a)));
    REQUIRE((join(a, any_shape{}) == maybe_shape(a)));
    accepted += join(a, b) ? 1 : 0;
  }
  CHECK((accepted > 200 && accepted < 900));
}

TEST_CASE("an error lines the shapes up and marks the pair") {
  CHECK_THROWS_WITH(broadcast_shapes(any_shape{4, 3}, any_shape{4}),
                    "cannot broadcast (4, 3) with (4,)\n"
                    "  4  3\n"
                    "     4\n"
                    "     ^");
  CHECK_THROWS_WITH(broadcast_shapes(shape<dyn, 128>{7}, any_shape{64, 500, 1}),
                    "cannot broadcast (7, 128) with (64, 500, 1)\n"
                    "        7  128\n"
                    "  64  500    1\n"
                    "      ^^^");
}
