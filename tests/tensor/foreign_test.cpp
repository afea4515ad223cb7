// Views of memory that the library does not own.
#include <array>
#include <ranges>
#include <span>

#include "support/random.hpp"

using reference::check_values;
using sc::any_shape;
using sc::dyn;
using sc::shape;
using sc::strided_view;
using sc::tensor;
using sc::tensor_view;

namespace {

template <class C>
concept can_view = requires(C&& container) {
  sc::view(static_cast<C&&>(container), shape<1>{});
};
template <class A, class B>
concept can_assign = requires(A&& a, B&& b) {
  static_cast<A&&>(a) = static_cast<B&&>(b);
};

int last_of(tensor_view<const int, shape<dyn, 2>> x) { return x.at(-1, -1); }
int last_of_strided(strided_view<const int, shape<dyn, 2>> x) { return x.at(-1, -1); }

}  // namespace

TEST_CASE("a view reads and writes the memory it is given") {
  std::vector<int> values{1, 2, 3, 4, 5, 6};
  const auto v = sc::view(values, shape<2, 3>{});
  STATIC_REQUIRE(std::is_same_v<decltype(v), const tensor_view<int, shape<2, 3>>>);
  v(1, 0) = 9;
  CHECK(values[3] == 9);
  check_values<int>(sc::view(values.data(), any_shape{3, 2}, {1, 3}), {1, 9, 2, 5, 3, 6});
  check_values<int>(sc::view(&values.back(), shape<3>{}, {-2}), {6, 9, 2});
  check_values<int>(sc::view(std::span(values).subspan(4), any_shape{2}), {5, 6});
  const int plain[] = {7, 8};
  check_values<int>(sc::view(plain, shape<2>{}), {7, 8});
  check_values<int>(sc::view(plain, shape<2, 2>{}, std::array{0, 1}), {7, 8, 7, 8});
}

TEST_CASE("a view that cannot be right is refused") {
  std::vector<int> values(5);
  int* const none = nullptr;
  CHECK_THROWS_WITH(sc::view(values, shape<2, 3>{}), "cannot view 5 elements as shape (2, 3)");
  CHECK_THROWS_AS(sc::view(values.data(), any_shape{2, 2}, {1}), sc::shape_error);
  CHECK_THROWS_AS(sc::view(values.data(), shape<2>{}, {1, 1}), sc::shape_error);
  CHECK_THROWS_AS(sc::view(values.data(), shape<3>{}, {PTRDIFF_MAX / 2}), sc::shape_error);
  CHECK_THROWS_AS(sc::view(none, shape<1>{}), std::invalid_argument);
  CHECK(sc::view(none, any_shape{0, 3}).size() == 0);
  STATIC_REQUIRE((can_view<std::vector<int>&> && can_view<std::span<int>>));
  STATIC_REQUIRE((!can_view<std::vector<int>> && !can_view<int>));
}

TEST_CASE("tensors and views convert to view parameters, checked") {
  const tensor<int, shape<2, 2>> fixed{{1, 2}, {3, 4}};
  tensor<int> loose = fixed;
  const auto turned = sc::view(loose.data(), any_shape{2, 2}, {1, 2});
  CHECK((last_of(fixed) == 4 && last_of(loose) == 4 && last_of(loose.view()) == 4));
  CHECK(last_of(sc::view(loose.data(), any_shape{2, 2}, {2, 1})) == 4);
  CHECK((last_of_strided(fixed) == 4 && last_of_strided(turned) == 4));
  CHECK_THROWS_AS(last_of(turned), sc::shape_error);
  CHECK_THROWS_AS(last_of(sc::view(loose.data(), any_shape{4})), sc::shape_error);
  CHECK_THROWS_AS(last_of_strided(sc::view(loose.data(), any_shape{1, 4})), sc::shape_error);

  using rows = tensor_view<const int, shape<dyn, 2>>;
  STATIC_REQUIRE(!std::is_convertible_v<tensor<int, shape<2, 3>>&, rows>);
  STATIC_REQUIRE(!std::is_convertible_v<tensor<float>&, rows>);
  STATIC_REQUIRE(!std::is_convertible_v<tensor<int>, rows>);
  STATIC_REQUIRE(!std::is_convertible_v<decltype(loose + 1), rows>);
  STATIC_REQUIRE(!std::is_convertible_v<int, rows>);
  STATIC_REQUIRE(!std::is_convertible_v<const tensor<int>&, tensor_view<int>>);
}

TEMPLATE_TEST_CASE("assigning a view its own type must say what it means", "", tensor_view<int>, strided_view<int>) {
  STATIC_REQUIRE((!can_assign<TestType&, TestType&> && !can_assign<TestType&, const TestType&>));
  STATIC_REQUIRE((!can_assign<TestType&, TestType> && !can_assign<const TestType&, TestType&>));
  STATIC_REQUIRE(!std::is_swappable_v<TestType>);
  tensor<int> a = tensor<int, shape<2>>{1, 2};
  tensor<int> b = tensor<int, shape<2>>{3, 4};
  TestType v = a;
  TestType{a} = TestType{b};
  check_values<int>(a, {3, 4});
  v.rebind(b);
  v = 5;
  check_values<int>(a, {3, 4});
  check_values<int>(b, {5, 5});
}

TEST_CASE("tensors, views and expressions are standard ranges") {
  using lazy = decltype(std::declval<tensor<int>&>() + 1);
  STATIC_REQUIRE((std::ranges::contiguous_range<tensor<int>> && std::ranges::contiguous_range<tensor_view<const int>>));
  STATIC_REQUIRE(
      (std::ranges::random_access_range<strided_view<int>> && std::ranges::borrowed_range<strided_view<int>>));
  STATIC_REQUIRE((std::ranges::random_access_range<lazy> && std::ranges::sized_range<lazy>));
  std::vector<int> values{6, 5, 4, 3, 2, 1};
  std::ranges::sort(sc::view(values.data(), any_shape{3, 2}, {1, 3}));
  CHECK(values == std::vector{1, 3, 5, 2, 4, 6});
  const auto doubled = sc::view(values, any_shape{2, 3}) * 2;
  CHECK(std::ranges::max(doubled) == 12);
  CHECK(*std::prev(doubled.end(), 2) == 8);
}

TEST_CASE("a strided iterator steps and jumps in row-major order") {
  for (int seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    reference::generator random(seed);
    reference::sample<int> a(random, random.shape(8, 100));
    const std::vector<int>& expected = a.values.values;
    const auto first = a.view().begin();
    const auto last = a.view().end();
    REQUIRE(std::vector<int>(first, last) == expected);
    REQUIRE(std::equal(expected.rbegin(), expected.rend(), std::reverse_iterator(last)));
    if (expected.empty()) continue;
    const sc::index_t from = random.between(0, std::ssize(expected));
    const sc::index_t to = random.between(0, std::ssize(expected) - 1);
    REQUIRE((first + from)[to - from] == expected.data()[to]);
  }
}
