// The lazy rearrangements against naive loops, over random shapes and arguments.
#include "views/naive.hpp"

using namespace naive;

namespace {

/// Calls `test` with a lazy operand in a random layout, its values and one of its axes. Some are beyond one tile.
template <class Test>
void for_random_operands(index_t min_rank, Test test) {
  static const indices large[] = {{131, 130}, {3, 5600}, {5600, 3}, {5, 59, 57}, {2, 16500}};
  for (int seed = 0; seed < 200; ++seed) {
    generator random(seed);
    const indices extents = seed % 40 == 0 ? large[seed / 40] : random.shape(3, 100, min_rank);
    CAPTURE(seed, text_of(extents));
    sample<int> x(random, extents);
    test(random, x.view() + 1, plus(x.values, 1), random.between(0, std::ssize(extents) - 1));
  }
}

/// Reads it whole, by element, and through a view that asks for its tiles in another order.
template <class E>
void check_reads(generator& random, const E& e, const ints& expected) {
  check(e, expected);
  if (e.rank() == 0) return;
  const indices order = random.permutation(expected.shape.size());
  const bounds part = random_bounds(random, expected.shape.back());
  check_equal(reference::read(sc::permute(sc::slice(e, sc::ellipsis, part.range()), sc::axes(order))),
              permuted(sliced(expected, e.rank() - 1, part), order), __LINE__);
}

/// Valid indices into an axis of extent n, of either sign.
ints random_indices(generator& random, const indices& extents, index_t n) {
  return build(extents, [&](const indices&) { return static_cast<int>(random.between(-n, n - 1)); });
}

}  // namespace

TEST_CASE("tile and repeat") {
  for_random_operands(1, [](generator& random, const auto& e, const ints& a, index_t axis) {
    const index_t rows = random.pick({0, 1, 1, 2, 2});
    const index_t times = random.pick({1, 2, 3});
    check_reads(random, sc::tile(e, {rows, times}), tiled(a, {rows, times}));
    check_reads(random, sc::repeat(e, times - 1, axis), repeated(a, axis, times - 1));
  });
}

TEST_CASE("concat and stack") {
  for_random_operands(1, [](generator& random, const auto& e, const ints& a, index_t axis) {
    indices extents = a.shape;
    at(extents, axis) = random.between(0, 2);
    sample<int> between(random, extents);
    check_reads(random, sc::concat(e, between.view(), e, axis), joined(joined(a, between.values, axis), a, axis));
    sample<int> other(random, a.shape);
    const index_t place = random.between(0, e.rank());
    check_reads(random, sc::stack(e, other.view(), place), stacked(a, other.values, place));
    check_reads(random, sc::stack<-1>(e, other.view()), stacked(a, other.values, e.rank()));
  });
}

TEST_CASE("pad and roll") {
  for_random_operands(1, [](generator& random, const auto& e, const ints& a, index_t axis) {
    const index_t shift = random.between(-300, 300);
    check_reads(random, sc::roll(e, shift, axis), rolled(a, axis, shift));

    const auto mode = static_cast<sc::pad_mode>(e.size() == 0 ? 0 : random.between(0, 3));
    const index_t before = random.between(0, e.size() > 100 ? 1 : 9);
    const index_t after = random.between(0, e.size() > 100 ? 1 : 9);
    check_reads(random, sc::pad<-1>(e, before, after, mode), padded(a, e.rank() - 1, before, after, mode));
    ints all_round = a;
    for (int own = 0; own < e.rank(); ++own) all_round = padded(all_round, own, after % 3, after % 3, mode);
    check_reads(random, sc::pad(e, after % 3, mode), all_round);
  });
}

TEST_CASE("take and take_along") {
  for_random_operands(1, [](generator& random, const auto& e, const ints& a, index_t axis) {
    const index_t n = at(a.shape, axis);
    const indices extents = n == 0 ? indices{0} : e.size() > 100 ? indices{n + 1} : random.shape(2, 12);
    const ints chosen = random_indices(random, extents, n);
    check_reads(random, sc::take(e, tensor_of(chosen), axis), taken(a, axis, chosen));

    indices lanes = a.shape;
    for (index_t& extent : lanes) extent = extent == 1 ? random.between(1, 3) : random.one_in(3) ? 1 : extent;
    at(lanes, axis) = n == 0 ? 0 : random.between(1, n + 1);
    const ints along = random_indices(random, lanes, n);
    check_reads(random, sc::take_along(e, tensor_of(along), axis), taken_along(a, axis, along));
  });
}

TEST_CASE("tril and triu") {
  for_random_operands(2, [](generator& random, const auto& e, const ints& a, index_t /*axis*/) {
    const index_t k = random.between(-e.extent(-2) - 1, e.extent(-1) + 1);
    const bool lower = random.one_in(2);
    check_reads(random, lower ? sc::tril(e, k) : sc::triu(e, k), triangle(a, k, lower));
  });
}

TEST_CASE("a rearrangement may overlap its destination") {
  for (const index_t n : {1, 7, 140}) {
    const ints a = counting({n, n});
    const ints turned = permuted(a, {1, 0});
    auto x = tensor_of(a);
    x = sc::roll<0>(x, 3);
    check(x, rolled(a, 0, 3));
    x += sc::roll<0>(x, -3) - x;
    check(x, a);
    x = sc::reshape(sc::transpose(x), any_shape{n * n});
    check(x, reshaped(turned, {n * n}));
    x = tensor_of(a);
    x = sc::concat<1>(sc::slice(x, sc::all, sc::range(1, n)), sc::slice(x, sc::all, sc::range(0, 1)));
    check(x, rolled(a, 1, -1));
    x = sc::tile(x, {2, 1});
    check(x, tiled(rolled(a, 1, -1), {2, 1}));
  }
}
