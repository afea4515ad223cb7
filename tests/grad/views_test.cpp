#include "grad/differences.hpp"

using namespace differences;

TEST_CASE("strided views") {
  reference::generator random(3);
  for (int round = 0; round < 8; ++round) {
    const any_shape shape{random.between(2, 4), random.between(1, 3), random.between(2, 4)};
    check(
        [](const auto& x) {
          const auto backwards = sc::range(sc::none, sc::none, -2);
          return score(sc::transpose(x)) + score(sc::permute(x, sc::axes{1, 2, 0})) + score(sc::swapaxes(x, 0, 1)) +
                 score(sc::moveaxis(x, 0, 2)) + score(sc::flip(x, 2)) + score(sc::squeeze(sc::unsqueeze(x, 1), 1)) +
                 score(sc::slice(x, 1, sc::newaxis, sc::ellipsis, backwards)) + score(sc::slice(x, sc::range(1, 1))) +
                 score(sc::diagonal(x, 1, 0, 2)) + score(sc::sliding_window(x, 2, 0)) +
                 score(sc::expand(x, {2, -1, -1, -1})) + score(sc::reshape(sc::transpose(x), any_shape{x.size()})) +
                 score(sc::split(x, x.extent(0), 0)[1]);
        },
        draw(random, shape));
  }
}

TEST_CASE("rearrangements") {
  reference::generator random(4);
  for (int round = 0; round < 8; ++round) {
    const any_shape shape{random.between(2, 4), random.between(2, 4)};
    check(
        [](const auto& x, const auto& y) {
          return score(sc::pad(x, 1, 7.0)) + score(sc::pad(x, 5, sc::pad_mode::reflect)) +
                 score(sc::pad(y, 2, sc::pad_mode::edge)) + score(sc::pad(y, 5, sc::pad_mode::wrap)) +
                 score(sc::roll(x, -1, 1)) + score(sc::roll(y, 3)) + score(sc::concat(x, y, x, 1)) +
                 score(sc::stack(x, sc::ones<double>(x.shape()), y, 2)) + score(sc::tile(x, {2, 1, 3})) +
                 score(sc::repeat(y, 2, 0)) + score(sc::tril(x)) + score(sc::masked_fill(x, x > 0, y));
        },
        draw(random, shape), draw(random, shape));
  }
}

TEST_CASE("repeated indices add up, and a view that is stretched sums its cotangent") {
  reference::generator random(5);
  const sc::tensor<int, sc::shape<2, 2>> rows{{2, 0}, {-1, 2}};
  const sc::tensor<int, sc::shape<3, 3>> columns{{0, 0, 1}, {1, 0, 1}, {0, 0, 0}};
  check(
      [&](const auto& x, const auto& row) {
        return score(sc::take<0>(x, rows) * sc::flip<1>(row)) +
               score(sc::take_along<1>(x, columns) + sc::take_along<1>(row, columns)) +
               score(sc::broadcast_to<sc::shape<2, 3, 2>>(row));
      },
      draw(random, sc::shape<3, 2>{}), draw(random, sc::shape<1, 2>{}));
}

namespace {
struct batch : sc::axis<> {};
struct key : sc::axis<> {};
struct feature : sc::axis<3> {};
}  // namespace

TEST_CASE("names are kept, and may be changed or dropped on the way") {
  reference::generator random(6);
  const auto wide = draw(random, sc::shape<dyn, 3>{2});
  for (const index_t count : {1, 2}) {
    const auto keys = draw(random, sc::dims<key, feature>{count});
    check(
        [&](const auto& x, const auto& w) {
          return score(sc::rename<batch, key>(x * w) * keys) + score(sc::unnamed(x * x) * wide) +
                 score(sc::mean<batch>(x));
        },
        draw(random, sc::dims<batch, feature>{count}), draw(random, sc::dims<feature>{}));
  }
}
