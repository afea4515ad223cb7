#include <boost/hana/drop_front.hpp>
#include <boost/hana/fold_left.hpp>
#include <boost/hana/front.hpp>
#include <boost/hana/length.hpp>

#include "support/reference.hpp"

namespace hana = boost::hana;
using sc::any_shape;
using sc::dyn;
using sc::index_t;
using sc::shape;

namespace {

template <index_t... N>
concept is_a_shape = requires {
  typename shape<N...>;
};
template <std::size_t... I>
constexpr bool is_a_rank(std::index_sequence<I...> /*axes*/) {
  return is_a_shape<(void(I), 1)...>;
}

constexpr index_t big = index_t{1} << 32;

}  // namespace

TEST_CASE("a static shape is an empty list of types") {
  STATIC_REQUIRE(std::is_same_v<shape<2, 3>, sc::dims<sc::dim<2>, sc::dim<3>>>);
  STATIC_REQUIRE(std::is_empty_v<shape<2, 3>>);
  constexpr shape<2, 3> s;
  STATIC_REQUIRE((s.rank() == 2 && s.size() == 6 && s[0] == 2 && s[-1] == 3));
  STATIC_REQUIRE((shape<>::rank() == 0 && shape<>{}.size() == 1 && shape<0, 3>{}.size() == 0));
}

TEST_CASE("a mixed shape takes its run-time extents, or all of them") {
  STATIC_REQUIRE(sizeof(shape<dyn, 128, dyn>) == 2 * sizeof(index_t));
  STATIC_REQUIRE(shape<dyn, 128, dyn>{4, 5u} == shape<4, 128, 5>{});
  STATIC_REQUIRE(shape<dyn, 128>{4, 128}.size() == 512);
  STATIC_REQUIRE(shape<dyn, 128>{} == shape<0, 128>{});
  STATIC_REQUIRE(!std::is_constructible_v<shape<dyn, dyn>, int>);
  STATIC_REQUIRE(!std::is_constructible_v<shape<dyn>, double>);
  STATIC_REQUIRE(!std::is_convertible_v<int, shape<dyn>>);
  CHECK_THROWS_WITH((shape<dyn, 128>{4, 64}), StartsWith("cannot take (4, 64) as (dyn, 128)"));
}

TEST_CASE("any_shape holds every rank up to 32") {
  STATIC_REQUIRE((any_shape{}.rank() == 0 && any_shape{}.size() == 1));
  STATIC_REQUIRE(any_shape(shape<dyn, 3>{2}) == any_shape{2, 3});
  reference::indices extents;
  any_shape assigned;
  for (index_t rank = 1; rank <= 32; ++rank) {
    extents.push_back(rank % 3 + 1);
    const any_shape s(extents);
    assigned = s;
    CHECK(reference::extents_of(any_shape(assigned)) == extents);
    CHECK(s.size() == reference::size_of(extents));
  }
}

TEST_CASE("shapes compare by rank and extents") {
  CHECK(shape<2, 3>{} == any_shape{2, 3});
  CHECK(shape<2, 3>{} != shape<3, 2>{});
  CHECK(shape<dyn>{3} != shape<dyn>{4});
  CHECK(any_shape{1} != any_shape{});
  CHECK(shape<0, 3>{} != any_shape{0, 4});
}

TEST_CASE("a shape prints as a Python tuple") {
  CHECK(sc::to_string(shape<2, 3>{}) == "(2, 3)");
  CHECK(sc::to_string(shape<dyn>{4}) == "(4,)");
  CHECK(sc::to_string(any_shape{}) == "()");
}

TEST_CASE("impossible static shapes do not compile") {
  STATIC_REQUIRE(is_a_shape<big, 2, 0, dyn>);
  STATIC_REQUIRE(!is_a_shape<-1>);
  STATIC_REQUIRE(!is_a_shape<big, big>);
  STATIC_REQUIRE(is_a_rank(std::make_index_sequence<32>{}));
  STATIC_REQUIRE(!is_a_rank(std::make_index_sequence<33>{}));
}

TEST_CASE("impossible run-time shapes throw") {
  STATIC_REQUIRE(std::is_base_of_v<std::invalid_argument, sc::shape_error>);
  CHECK_THROWS_WITH((any_shape{2, -1}), "shape (2, -1) has a negative extent");
  CHECK_THROWS_WITH((any_shape{big, big}), "the size of shape (4294967296, 4294967296) overflows");
  CHECK_THROWS_WITH(any_shape(std::vector<int>(33, 1)), "rank 33 is above the limit of 32");
  CHECK_THROWS_AS((any_shape{0, big, big}), sc::shape_error);
  CHECK_THROWS_AS(any_shape{SIZE_MAX}, sc::shape_error);
  CHECK_THROWS_AS(shape<dyn>{-1}, sc::shape_error);
  CHECK_THROWS_AS(shape<dyn>{dyn}, sc::shape_error);
  CHECK_THROWS_AS((shape<dyn, big>{big}), sc::shape_error);
}

TEST_CASE("an axis out of range throws") {
  CHECK_THROWS_AS((shape<2, 3>{}[2]), std::out_of_range);
  CHECK_THROWS_AS((any_shape{2, 3}[-3]), std::out_of_range);
  CHECK_THROWS_AS(shape<>{}[0], std::out_of_range);
}

TEST_CASE("dims is a Hana Foldable and Iterable") {
  constexpr shape<2, dyn, 5> s{7};
  STATIC_REQUIRE((hana::Foldable<shape<2>>::value && hana::Iterable<shape<2>>::value));
  STATIC_REQUIRE(decltype(hana::length(s))::value == 3);
  STATIC_REQUIRE(hana::fold_left(shape<2, 3, 4>{}, index_t{0}, [](index_t n, auto d) { return 10 * n + d.extent; }) ==
                 234);
  STATIC_REQUIRE(std::is_same_v<decltype(hana::front(s)), sc::dim<2>>);
  STATIC_REQUIRE(std::is_same_v<decltype(hana::at_c<1>(s)), sc::dim<dyn>>);
  STATIC_REQUIRE(std::is_same_v<decltype(hana::drop_front(s)), shape<dyn, 5>>);
  STATIC_REQUIRE(hana::drop_front(s) == shape<7, 5>{});
  STATIC_REQUIRE(decltype(hana::is_empty(hana::drop_front(s, hana::size_c<9>)))::value);
  STATIC_REQUIRE(!decltype(hana::is_empty(s))::value);
}
