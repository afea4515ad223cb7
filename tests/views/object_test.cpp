// Views as C++ objects: what they own, standard ranges, and shared memory. A sanitiser sees what the checks might miss.
#include <ranges>
#include <set>

#include "views/naive.hpp"

using namespace naive;

namespace {

/// Longer than any small-string buffer, so a bitwise copy or a missed destructor shows.
struct word {
  static inline int live = 0;

  word(int number = 0) : text(std::to_string(number) + std::string(40, ' ')) { ++live; }
  word(const word& other) : text(other.text) { ++live; }
  word& operator=(const word&) = default;
  ~word() { --live; }

  int number() const { return std::stoi(text); }
  friend word operator+(const word& a, const word& b) { return a.number() + b.number(); }

  std::string text;
};

template <class E>
void check_words(const E& e, const ints& expected, int line = __builtin_LINE()) {
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization)
  const tensor<word> words = e;
  ints numbers(extents_of(words.shape()));
  std::ranges::transform(words, numbers.values.begin(), &word::number);
  check_equal(numbers, expected, line);
}

}  // namespace

TEMPLATE_TEST_CASE("a view of a temporary owns it", "", (shape<2, 3>), any_shape) {
  const ints a = counting({2, 3});
  const auto make = [&] { return tensor_of<TestType>(a); };
  const auto turned = sc::transpose(sc::slice(make(), sc::all, sc::range(1, 3)));
  const auto flat = sc::flatten(make());
  const auto wide = std::get<0>(sc::broadcast_arrays(make(), tensor_of(ints({2, 1, 1}))));
  const auto bottom = sc::split<0, 2>(make())[1];
  const auto nested = sc::concat<0>(sc::tile<1, 2>(make()), sc::pad<1, 1, 2>(sc::take<0>(make(), {1})));
  const auto row = sc::rows(make())[1];

  check(turned, permuted(sliced(a, 1, {1, 3}), {1, 0}));
  check(flat, counting({6}));
  check(wide, reference::broadcast_to(a, {2, 2, 3}));
  check(bottom, sliced(a, 0, {1}));
  check(nested, joined(tiled(a, {1, 2}), padded(sliced(a, 0, {1}), 1, 1, 2, sc::pad_mode::constant), 0));
  check(row, indexed(a, 0, 1));
}

TEST_CASE("elements that own memory are copied, and all destroyed") {
  {
    const ints a = counting({3, 9});
    tensor<word> x(any_shape{3, 9});
    std::copy(a.values.begin(), a.values.end(), x.begin());
    check_words(sc::flatten(sc::transpose(x)), reshaped(permuted(a, {1, 0}), {27}));
    check_words(sc::flip<0>(sc::repeat<1>(x, 2)), flipped(repeated(a, 1, 2), 0));
    check_words(sc::stack<-1>(x, x + word(1)), stacked(a, plus(a, 1), 2));
    check_words(sc::pad<1>(x, 1, 2, word(-1)), padded(a, 1, 1, 2, sc::pad_mode::constant, -1));
    check_words(sc::take<0>(x, {2, 2}), picked(a, 0, {2, 2}));
    check_words(sc::tril(x, 1), triangle(a, 1, true));
    check_words(sc::masked_select(x, tensor<bool, shape<3, 1>>{{true}, {false}, {false}}), counting({9}));

    sc::take<0>(x, {2, 1, 0}) = x;
    check_words(x, flipped(a, 0));
    sc::flatten(sc::flip<0>(x)) = sc::flatten(x);
    check_words(x, a);
    x = sc::roll<1>(x, 4);
    check_words(x, rolled(a, 1, 4));
  }
  CHECK(word::live == 0);
}

TEST_CASE("standard algorithms work on views") {
  tensor<int, shape<2, 3>> x{{5, 3, 1}, {4, 2, 0}};
  static_assert(std::ranges::contiguous_range<decltype(sc::slice(x, 0))>);
  static_assert(std::ranges::random_access_range<decltype(sc::transpose(x))>);
  static_assert(std::ranges::random_access_range<decltype(sc::transpose(x + 1))>);
  static_assert(!std::ranges::output_range<decltype(sc::expand<2, 2, 3>(x)), int>);

  std::ranges::sort(sc::transpose(x));
  check_values<int>(x, {0, 2, 4, 1, 3, 5});
  std::ranges::reverse(sc::take<1>(x, {0, 2}));
  check_values<int>(x, {5, 2, 1, 4, 3, 0});
  const auto smallest = std::ranges::min_element(sc::slice(x, sc::all, 1));  // it outlives the view
  CHECK(&*smallest == &x(0, 1));
}

TEMPLATE_TEST_CASE("rows is a range of views along the first axis", "", fixed, mixed, unranked) {
  const ints a = counting({2, 3, 4});
  auto x = tensor_of<typename TestType::type>(a);
  const auto rows = sc::rows(x);
  static_assert(std::ranges::random_access_range<decltype(rows)> && std::ranges::sized_range<decltype(rows)>);
  CHECK(std::ranges::distance(rows) == 2);
  check_as<gives<TestType, shape<3, 4>>>(rows[-1], indexed(a, 0, 1));
  check(*std::make_reverse_iterator(rows.end()), indexed(a, 0, 1));
  CHECK_THROWS_AS(rows[2], std::out_of_range);

  index_t count = 0;
  for (const auto row : sc::rows(sc::transpose(x))) check(row, indexed(permuted(a, {2, 1, 0}), 0, count++));
  CHECK(count == 4);
  for (const auto row : rows) row += 1;
  check(x, plus(a, 1));
}

TEST_CASE("rows of an expression, of nothing and of a scalar") {
  const auto x = tensor_of(counting({2, 3}));
  index_t count = 0;
  for (const auto row : sc::rows(x + 1)) check(row, plus(indexed(counting({2, 3}), 0, count++), 1));
  CHECK(count == 2);
  CHECK(std::ranges::empty(sc::rows(tensor_of(ints({0, 3})))));
  CHECK_THROWS_AS(sc::rows(tensor_of(ints())), sc::shape_error);
}

TEST_CASE("shares_memory is exact for any two layouts") {
  std::vector<int> memory(400);
  int shared = 0;
  for (int seed = 0; seed < 1000; ++seed) {
    generator random(seed);
    const auto draw = [&] {
      const indices extents = random.shape(3, 12);
      indices strides = extents;
      for (index_t& stride : strides) stride = random.between(-12, 12);
      return sc::view(memory.data() + random.between(190, 210), any_shape(extents), strides);
    };
    const auto a = draw();
    const auto b = draw();
    std::set<const int*> seen;
    for (const int& element : a) seen.insert(&element);
    const bool expected = std::ranges::any_of(b, [&](const int& element) { return seen.contains(&element); });
    CAPTURE(seed);
    REQUIRE(sc::shares_memory(a, b) == expected);
    shared += expected ? 1 : 0;
  }
  CHECK((shared > 100 && shared < 900));
}

TEST_CASE("shares_memory sees bytes, and through rearrangements") {
  tensor<int> x(any_shape{1000, 1000});
  const auto even = sc::slice(x, sc::all, sc::range(0, none, 2));
  CHECK(sc::shares_memory(x, even));
  CHECK_FALSE(sc::shares_memory(even, sc::slice(x, sc::all, sc::range(1, none, 2))));
  CHECK_FALSE(sc::shares_memory(x, sc::eval(x)));
  CHECK_FALSE(sc::shares_memory(x, x + 1));
  CHECK(sc::shares_memory(sc::flatten(sc::transpose(x)), even));
  CHECK(sc::shares_memory(even, sc::take<1>(x, {1, 2})));
  CHECK_FALSE(sc::shares_memory(even, sc::take<1>(x, {1, 3})));

  const auto* bytes = reinterpret_cast<const std::uint8_t*>(x.data());
  CHECK(sc::shares_memory(even, sc::view(bytes + 3, shape<1>{})));
  CHECK_FALSE(sc::shares_memory(sc::view(bytes + 4, shape<4>{}), even));
}
