// Reads and writes that strides may not express: through reshape, index tensors and masks.
#include <climits>

#include "views/naive.hpp"

using namespace naive;

namespace {

/// The same size, with its prime factors dealt out afresh.
indices refactored(generator& random, index_t size) {
  indices extents(static_cast<std::size_t>(random.between(1, 4)), 1);
  if (size == 0) extents.back() = 0;
  for (index_t factor = 2; size > 1; ++factor) {
    for (; size % factor == 0; size /= factor) at(extents, random.between(0, std::ssize(extents) - 1)) *= factor;
  }
  return extents;
}

}  // namespace

TEMPLATE_TEST_CASE("reshape has the shape that it is given", "", fixed, mixed, unranked) {
  using K = TestType;
  const ints a = counting({2, 3, 4});
  auto x = tensor_of<typename K::type>(a);
  constexpr bool is_fixed = std::is_same_v<K, fixed>;

  check_as<shape<4, 6>>(sc::reshape<4, 6>(x), reshaped(a, {4, 6}));
  check_as<shape<2, is_fixed ? 6 : dyn, 2>>(sc::reshape<2, -1, 2>(x), reshaped(a, {2, 6, 2}));
  check_as<dyn2>(sc::reshape(x, {8, -1}), reshaped(a, {8, 3}));
  check_as<shape<dyn, 2>>(sc::reshape(x, shape<dyn, 2>{12}), reshaped(a, {12, 2}));
  check_as<any_shape>(sc::reshape(x, any_shape{1, 24}), reshaped(a, {1, 24}));
  check_as<shape<is_fixed ? 24 : dyn>>(sc::flatten(x), counting({24}));
  CHECK(sc::flatten(x).data() == x.data());
  check_as<shape<6, 4>>(sc::reshape<6, 4>(sc::transpose(x)), reshaped(permuted(a, {2, 1, 0}), {6, 4}));
}

TEST_CASE("a reshape of any layout reads and writes the view's own elements") {
  for (int seed = 0; seed < 300; ++seed) {
    generator random(seed);
    const indices extents = seed % 60 == 0 ? indices{6, 70, 90} : random.shape(4, 400);
    const indices other = refactored(random, size_of(extents));
    CAPTURE(seed, text_of(extents), text_of(other));
    sample<int> x(random, extents);
    const auto seen = sc::reshape(x.view(), any_shape(other));
    const ints a = reshaped(x.values, other);
    check(seen, a);
    check(seen + 1, plus(a, 1));

    const ints reversed = flipped(a, 0);
    seen = sc::flip<0>(seen);
    check(x.view(), reshaped(reversed, extents));
    sc::flip<0>(seen) = seen + 1;
    check(x.view(), plus(x.values, 1));
    REQUIRE(x.gaps_are_intact());
  }
}

TEST_CASE("no way of writing through a reshape is lost") {
  auto x = tensor_of<shape<2, 3>>(counting({2, 3}));
  const auto flat = sc::flatten(sc::transpose(x));
  flat(1) = 30;
  flat.at(-2) = 20;
  check_values<int>(x, {0, 1, 20, 30, 4, 5});
  flat += 1;
  check_values<int>(x, {1, 2, 21, 31, 5, 6});
  std::iota(flat.begin(), flat.end(), 0);
  check_values<int>(x, {0, 2, 4, 1, 3, 5});
  sc::slice(sc::reshape<2, 3>(flat), 0) = 9;
  check_values<int>(x, {9, 9, 4, 9, 3, 5});
}

TEST_CASE("a reshape may be given the shape of the tensor that it takes over") {
  auto x = tensor_of(counting({2, 3}));
  const any_shape& own = x.shape();
  check(sc::reshape(std::move(x), own), counting({2, 3}));
}

TEST_CASE("a reshape to another size throws") {
  const auto x = tensor_of(counting({2, 3}));
  const index_t huge = index_t{1} << 32;
  CHECK_THROWS_WITH(sc::reshape(x, {4, -1}), "cannot reshape (2, 3) to (4, -1)");
  CHECK_THROWS_AS(sc::reshape<7>(x), sc::shape_error);
  CHECK_THROWS_AS((sc::reshape<4, -1>(x)), sc::shape_error);
  CHECK_THROWS_AS(sc::reshape(x, any_shape{5}), sc::shape_error);
  for (const indices& bad : {indices{-1, -1}, indices{-2, -3}, indices{0, -1}, indices{huge, huge}})
    CHECK_THROWS_AS(sc::reshape(x, {bad[0], bad[1]}), sc::shape_error);
  CHECK(sc::reshape(tensor<int>(any_shape{0, 3}), {-1, 5}).shape() == any_shape{0, 5});
}

TEST_CASE("assignment through indices broadcasts, and the last of two writes stays") {
  auto x = tensor_of(counting({3, 2}));
  const tensor<int, shape<3, 1>> column{{7}, {8}, {9}};
  sc::take<0>(x, {2, 0, -1}) = column;
  check_values<int>(x, {8, 8, 2, 3, 9, 9});
  sc::take<0>(x, {1, 1, 0}) += 1;
  check_values<int>(x, {9, 9, 3, 4, 9, 9});
  sc::take_along<1>(x, tensor<int, shape<3, 1>>{{0}, {1}, {0}}) = 0;
  check_values<int>(x, {0, 9, 3, 0, 0, 9});
  sc::slice(sc::take<1>(sc::transpose(x), {2, 1}), 0) = -1;
  sc::take<0>(x, {2})(0, 1) = 5;
  check_values<int>(x, {0, 9, -1, 0, -1, 5});
}

TEST_CASE("assignment through indices reads the values and the indices first") {
  tensor<int, shape<dyn>> x{2, 0, 1};
  sc::take<0>(x, x) = x;
  check_values<int>(x, {0, 1, 2});
  x = {2, 0, 1};
  x = sc::take<0>(x, x);
  check_values<int>(x, {1, 2, 0});
  sc::take<0>(x, {0, 1}) = sc::take<0>(x, {1, 0});
  check_values<int>(x, {2, 1, 0});
}

TEMPLATE_TEST_CASE("a bad index throws before anything is written", "", shape<3>, any_shape) {
  auto x = tensor_of<TestType>(counting({3}));
  auto i = tensor_of<TestType>(flipped(counting({3}), 0));
  const auto built_before = sc::take<0>(x, i);
  i(2) = GENERATE(3, -4, INT_MIN);
  CHECK_THROWS_AS(sc::take<0>(x, i), std::out_of_range);
  CHECK_THROWS_AS(sc::take_along<0>(x, i), std::out_of_range);
  CHECK_THROWS_AS(x = built_before, std::out_of_range);
  CHECK_THROWS_AS(x += built_before, std::out_of_range);
  CHECK_THROWS_AS(built_before = 9, std::out_of_range);
  CHECK_THROWS_AS(built_before(2), std::out_of_range);
  check(x, counting({3}));
}

TEST_CASE("a huge unsigned index does not count from the end, and an empty axis has no index") {
  const auto x = tensor_of(counting({3}));
  CHECK_THROWS_AS(sc::take<0>(x, tensor<std::uint64_t, shape<1>>{UINT64_MAX}), std::out_of_range);
  CHECK_THROWS_AS(sc::take<0>(tensor_of(ints({0})), {0}), std::out_of_range);
}

TEST_CASE("masks against naive loops") {
  for (int seed = 0; seed < 150; ++seed) {
    generator random(seed);
    const indices extents = seed % 75 == 0 ? indices{3, 90, 70} : random.shape(3, 200);
    CAPTURE(seed, text_of(extents));
    sample<int> x(random, extents);
    sample<bool> mask(random, random.operand_of(extents));
    sample<int> value(random, random.operand_of(extents));

    ints chosen;
    ints places;
    chosen.values.clear();
    places.values.clear();
    const ints scattered = build(extents, [&](const indices& index) {
      if (x.values[index] > 0) {
        for (const index_t i : index) places.values.push_back(static_cast<int>(i));
      }
      if (!mask.values[index]) return x.values[index];
      chosen.values.push_back(x.values[index]);
      return static_cast<int>(chosen.values.size());
    });
    chosen.shape = {std::ssize(chosen.values)};
    places.shape = {std::ranges::count_if(x.values.values, [](int v) { return v > 0; }), std::ssize(extents)};
    const auto fill = [](bool set, int yes, int no) { return set ? yes : no; };
    const ints filled = reference::map(fill, mask.values, value.values, x.values);

    check_as<any_shape>(sc::masked_fill(x.view(), mask.view(), value.view()), filled);
    check_as<shape<dyn>>(sc::masked_select(x.view(), mask.view()), chosen);
    check(sc::masked_select(x.view() + 1, mask.view()), plus(chosen, 1));
    check_as<dyn2>(tensor<int, dyn2>(sc::nonzero(x.view() > 0)), permuted(places, {1, 0}));
    sc::masked_scatter(x.view(), mask.view(), tensor_of(plus(counting(chosen.shape), 1)));
    check(x.view(), scattered);
    sc::masked_assign(x.view(), mask.view(), value.view());
    check(x.view(), filled);
    REQUIRE(x.gaps_are_intact());
  }
}

TEMPLATE_TEST_CASE("a mask and its values may come from the destination", "", (shape<2, 2>), (shape<dyn, 2>)) {
  tensor<int, TestType> x{{1, -2}, {-3, 4}};
  static_assert(std::is_same_v<sc::shape_of<decltype(sc::masked_fill(x, x < 0, 0))>, TestType>);
  static_assert(std::is_same_v<decltype(sc::nonzero(x)), tensor<std::int64_t, shape<2, dyn>>>);
  sc::masked_assign(x, x < 0, sc::transpose(x));
  check_values<int>(x, {1, -3, -2, 4});
  sc::masked_assign(sc::flatten(sc::transpose(x)), tensor<bool, shape<4>>{false, true, false, false}, 7);
  check_values<int>(x, {1, -3, 7, 4});
  sc::masked_scatter(x, x != -3, sc::slice(sc::flatten(x), sc::range(2, none, -1)));
  check_values<int>(x, {7, -3, -3, 1});
}

TEST_CASE("a mask or values that do not fit throw, and write nothing") {
  auto x = tensor_of(counting({2, 3}));
  const tensor<bool> wrong(GENERATE(any_shape{2}, any_shape{2, 2, 3}));
  CHECK_THROWS_AS(sc::masked_select(x, wrong), sc::shape_error);
  CHECK_THROWS_AS(sc::masked_assign(x, wrong, 0), sc::shape_error);
  const tensor<bool> two = x > 3;
  CHECK_THROWS_AS(sc::masked_assign(x, two, index_t{1} << 40), std::overflow_error);
  CHECK_THROWS_AS(sc::masked_scatter(x, two, tensor_of(counting({3}))), sc::shape_error);
  check(x, counting({2, 3}));
}

TEST_CASE("the causal mask lines the last query up with the last key") {
  static_assert(std::is_same_v<sc::shape_of<decltype(sc::causal_mask<2, 3>())>, shape<2, 3>>);
  check_values<bool>(sc::causal_mask<2, 3>(), {true, true, false, true, true, true});
  for_each_index({5, 5}, [](const indices& n) {
    check_as<dyn2>(sc::astype<int>(sc::causal_mask(n[0], n[1])),
                   build(n, [&](const indices& i) { return i[1] <= i[0] + n[1] - n[0] ? 1 : 0; }));
  });
}
