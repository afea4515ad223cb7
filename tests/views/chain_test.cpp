// Random chains of views on both sides of an assignment that overlaps.
#include "views/naive.hpp"

using namespace naive;

namespace {

enum class kind { slice, permute, flip, move, diagonal, index, unsqueeze };

/// One view with run-time arguments. On any_shape, every kind gives the same type.
struct step {
  kind what = kind::slice;
  bounds ranges[3];
  indices order;
  index_t first = 0;
  index_t second = 0;
  index_t number = 0;

  template <class E>
  [[gnu::noinline]] auto operator()(const E& e) const {
    if (what == kind::slice) return sc::slice(e, ranges[0].range(), ranges[1].range(), ranges[2].range());
    if (what == kind::permute) return sc::permute(e, sc::axes(order));
    if (what == kind::flip) return sc::flip(e, first);
    if (what == kind::move) return sc::moveaxis(e, first, second);
    if (what == kind::diagonal) return sc::diagonal(e, number, order[0], order[1]);
    if (what == kind::index) return sc::slice(e, sc::all, number);
    return sc::unsqueeze(e, first);
  }

  ints operator()(const ints& a) const {
    if (what == kind::slice) return sliced(sliced(sliced(a, 0, ranges[0]), 1, ranges[1]), 2, ranges[2]);
    if (what == kind::permute) return permuted(a, order);
    if (what == kind::flip) return flipped(a, first);
    if (what == kind::diagonal) return diagonal_of(a, number, order[0], order[1]);
    if (what == kind::index) return indexed(a, 1, number);
    if (what == kind::unsqueeze) return unsqueezed(a, first);
    indices moved{0, 1, 2};
    moved.erase(moved.begin() + first);
    moved.insert(moved.begin() + second, first);
    return permuted(a, moved);
  }
};

/// Two random steps from rank 3 to rank 3, and a slice that trims the result.
struct chain {
  chain(generator& random, ints start) : values(std::move(start)) {
    for (step& s : steps) {
      const bool may_drop = &s == steps && values.shape[1] > 0 && random.one_in(3);
      s.what = values.shape.size() == 2 ? kind::unsqueeze
                                        : static_cast<kind>(may_drop ? random.between(4, 5) : random.between(0, 3));
      for (std::size_t axis = 0; axis < values.shape.size(); ++axis)
        s.ranges[axis] = random_bounds(random, values.shape[axis]);
      s.order = random.permutation(3);
      s.first = random.between(0, 2);
      s.second = random.between(0, 2);
      s.number = s.what == kind::index ? random.between(-values.shape[1], values.shape[1] - 1) : random.between(-1, 1);
      values = s(values);
    }
  }

  void trim(generator& random, std::size_t axis, index_t extent) {
    if (extent == values.shape[axis]) return;
    const index_t start = random.between(0, values.shape[axis] - extent);
    last[axis] = {start, start + extent};
    values = sliced(values, static_cast<index_t>(axis), last[axis]);
  }

  template <class E>
  auto operator()(const E& e) const {
    return sc::slice(steps[1](steps[0](e)), last[0].range(), last[1].range(), last[2].range());
  }

  step steps[2];
  bounds last[3];
  ints values;
};

/// `left(view of x) = right(expression of x)`. Each side comes with its naive twin.
template <class Left, class NaiveLeft, class Right, class NaiveRight>
void check_chains(Left left, NaiveLeft naive_left, Right right, NaiveRight naive_right) {
  static const indices large[] = {{33, 33, 33}, {2, 130, 130}, {110, 3, 110}, {2, 2, 9000}};
  int beyond_a_tile = 0;
  int empty = 0;
  for (int seed = 0; seed < 300; ++seed) {
    generator random(seed);
    const indices extents = seed % 25 == 0  ? large[seed / 25 % 4]
                            : seed % 2 == 0 ? indices(3, random.between(1, 7))
                                            : random.shape(3, 300, 3);
    CAPTURE(seed, text_of(extents));
    ints expected = counting(extents);
    auto x = tensor_of(expected);
    chain to(random, naive_left(expected));  // its values are positions in x
    chain from(random, naive_right(expected));
    const sc::strided_view<int> whole = x;
    check(from(right(whole)), from.values);
    beyond_a_tile += size_of(from.values.shape) > sc::detail::tile_elements ? 1 : 0;

    for (std::size_t axis = 0; axis < 3; ++axis) {
      const index_t extent = std::min(to.values.shape[axis], from.values.shape[axis]);
      if (from.values.shape[axis] == 1) continue;
      to.trim(random, axis, extent);
      from.trim(random, axis, extent > 0 && random.one_in(8) ? 1 : extent);
    }
    empty += to.values.values.empty() ? 1 : 0;
    for_each_index(to.values.shape, [&](const indices& i) { expected.values.data()[to.values[i]] = from.values[i]; });
    sc::assign(to(left(whole)), from(right(whole)));
    check(x, expected);
  }
  CHECK(beyond_a_tile >= 3);
  CHECK((empty > 0 && empty < 100));
}

constexpr auto itself = [](const auto& x) { return x; };

}  // namespace

TEST_CASE("chains of views of memory") { check_chains(itself, itself, itself, itself); }

TEST_CASE("chains of views of an expression with a costly part that is hoisted") {
  const auto row = [](const auto& x) { return sc::slice(x, sc::range(none, 1), sc::range(-1, none)); };
  check_chains(
      itself, itself, [&](const auto& x) { return x * 2 + row(x) % 7; },
      [](const ints& a) {
        const ints last = sliced(sliced(a, 0, {none, 1}), 1, {-1});
        return reference::map([](int x, int y) { return x * 2 + y % 7; }, a, last);
      });
}

TEST_CASE("chains of views of windows onto rearrangements") {
  check_chains(
      itself, itself,
      [](const auto& x) {
        const auto both = sc::concat<2>(sc::roll<1>(x + 1, 2), sc::reshape(sc::transpose(x), x.shape()));
        return sc::diagonal(sc::sliding_window<2>(both, x.extent(2)), 1, 2, 3);
      },
      [](const ints& a) {
        const ints both = joined(rolled(plus(a, 1), 1, 2), reshaped(permuted(a, {2, 1, 0}), a.shape), 2);
        // The diagonal of the windows is every other element, which spares the reference their square.
        return sliced(both, 2, {1, std::max<index_t>(2 * a.shape[2] - 2, 0), 2});
      });
}

TEST_CASE("chains of views of a reshape that strides cannot express, as the destination") {
  check_chains([](const auto& x) { return sc::reshape(sc::transpose(x), x.shape()); },
               [](const ints& a) {
                 return reshaped(permuted(a, {2, 1, 0}), a.shape);
               },
               itself, itself);
}
