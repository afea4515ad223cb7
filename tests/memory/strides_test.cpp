#include <set>

#include "support/random.hpp"

using namespace reference;
namespace detail = sc::detail;

namespace {

/// Each element's offset, in row-major order.
indices offsets(const indices& shape, const indices& strides) {
  indices all;
  for_each_index(shape, [&](const indices& index) { all.push_back(offset_of(index, strides)); });
  return all;
}

int rank_of(const indices& shape) { return static_cast<int>(shape.size()); }

}  // namespace

TEST_CASE("the tests on strides agree with a list of all offsets") {
  for (int seed = 0; seed < 2000; ++seed) {
    generator random(seed);
    const indices shape = random.shape(4, 40);
    indices strides = random.strides(shape);
    if (seed % 2 == 0) std::generate(strides.begin(), strides.end(), [&] { return random.between(-6, 6); });
    CAPTURE(shape, strides);
    const indices all = offsets(shape, strides);

    bool counts_up = true;
    for (std::size_t i = 0; i < all.size(); ++i) counts_up = counts_up && all[i] == static_cast<index_t>(i);
    REQUIRE(detail::is_row_major(shape.data(), strides.data(), rank_of(shape)) == counts_up);

    if (std::set<index_t>(all.begin(), all.end()).size() < all.size())
      REQUIRE(detail::may_repeat_elements(shape.data(), strides.data(), rank_of(shape)));

    const auto origin = reinterpret_cast<std::uintptr_t>(&seed);
    const auto range = detail::range_of(&seed, 1, shape.data(), strides.data(), rank_of(shape));
    if (all.empty()) {
      REQUIRE(range.first == range.last);
    } else {
      REQUIRE(static_cast<index_t>(range.first - origin) == *std::min_element(all.begin(), all.end()));
      REQUIRE(static_cast<index_t>(range.last - origin) == *std::max_element(all.begin(), all.end()) + 1);
    }
  }
}

TEST_CASE("reshaped strides exist exactly when some strides would do") {
  const indices shapes[] = {{24}, {2, 12}, {6, 4}, {4, 6}, {2, 3, 4}, {3, 1, 8}, {1, 24, 1}, {2, 2, 3, 2}};
  for (int seed = 0; seed < 1000; ++seed) {
    generator random(seed);
    const indices& from = shapes[random.between(0, 7)];
    const indices& to = shapes[random.between(0, 7)];
    const indices strides = random.strides(from);
    CAPTURE(from, strides, to);
    const indices all = offsets(from, strides);
    indices forced(to.size());
    for (std::size_t axis = to.size(), step = 1; axis-- > 0; step *= static_cast<std::size_t>(to[axis]))
      forced[axis] = to[axis] > 1 ? all[step] : 0;

    indices found(to.size());
    const bool exists =
        detail::reshape_strides(from.data(), strides.data(), rank_of(from), to.data(), rank_of(to), found.data());
    REQUIRE(exists == (offsets(to, forced) == all));
    if (exists) REQUIRE(offsets(to, found) == all);
  }
}
