// The planner alone: it sees only extents and strides.
#include "support/random.hpp"

using namespace reference;
namespace detail = sc::detail;

namespace {

/// Elements of one byte, so that strides read as elements.
struct layout {
  layout(const indices& strides) { std::copy(strides.begin(), strides.end(), stride); }
  index_t size = 1;
  index_t stride[sc::max_rank + 1] = {};
};

struct plan {
  plan(const indices& shape, const std::vector<indices>& strides) : operands(strides.begin(), strides.end()) {
    detail::plan_loops(shape.data(), static_cast<int>(shape.size()), operands.data(), count(), 0, nest);
  }
  int count() const { return static_cast<int>(operands.size()); }
  indices loops() const { return {nest.extent, nest.extent + nest.depth}; }
  detail::blocking cut() { return detail::plan_blocks(nest, operands.data(), count(), 8); }
  detail::movement movement(std::size_t k, int fold) const {
    return detail::movement_of(operands[k].stride, 1, nest, fold);
  }

  std::vector<layout> operands;
  detail::loop_nest nest{};
};

}  // namespace

TEST_CASE("axes merge where every operand allows it") {
  CHECK(plan({2, 3, 4}, {{12, 4, 1}, {12, 4, 1}}).loops() == indices{24, 1});
  CHECK(plan({2, 3, 4}, {{12, 4, 1}, {0, 0, 0}}).loops() == indices{24, 1});
  CHECK(plan({2, 3, 4}, {{12, 4, 1}, {0, 0, 1}}).loops() == indices{4, 6});
  CHECK(plan({2, 3, 4}, {{12, 4, 1}, {1, 0, 0}}).loops() == indices{12, 2});
  CHECK(plan({2, 3, 4}, {{12, 4, 1}, {4, 0, 1}}).loops() == indices{4, 3, 2});
  CHECK(plan({1, 5, 1}, {{9, 1, 7}}).loops() == indices{5, 1});
  CHECK(plan({}, {indices{}}).loops() == indices{1, 1});
}

TEST_CASE("loops follow the destination through memory") {
  CHECK(plan({3, 4}, {{1, 3}, {1, 3}}).loops() == indices{12, 1});
  CHECK(plan({3, 4}, {{1, 3}, {4, 1}}).loops() == indices{3, 4});
  CHECK(plan({3, 4}, {{-1, 5}}).loops() == indices{3, 4});
}

TEST_CASE("the loops reach the same pairs of elements as the axes") {
  const auto pairs = [](const indices& shape, const auto& axis_of, const std::vector<layout>& operands) {
    std::vector<std::pair<index_t, index_t>> all;
    for_each_index(shape, [&](const indices& index) {
      auto& [a, b] = all.emplace_back();
      for (std::size_t i = 0; i < index.size(); ++i) {
        a += index[i] * operands[0].stride[axis_of[i]];
        b += index[i] * operands[1].stride[axis_of[i]];
      }
    });
    std::sort(all.begin(), all.end());
    return all;
  };
  for (int seed = 0; seed < 500; ++seed) {
    generator random(seed);
    const indices shape = random.shape(6, 300);
    if (size_of(shape) == 0) continue;
    indices input = random.strides(shape);
    for (index_t& stride : input) stride = random.one_in(4) ? 0 : stride;
    plan p(shape, {random.strides(shape), input});
    const detail::blocking blocks = p.cut();
    CAPTURE(seed);
    const int axes[sc::max_rank + 1] = {0, 1, 2, 3, 4, 5};
    REQUIRE((pairs(p.loops(), p.nest.axis, p.operands) == pairs(shape, axes, p.operands)));
    REQUIRE((blocks.columns >= 1 && blocks.columns <= p.nest.extent[blocks.fold - 1]));
    REQUIRE((blocks.rows >= 1 && blocks.rows <= p.nest.extent[blocks.fold - (blocks.stacks ? 1 : 0)]));
  }
}

TEST_CASE("rows and columns stream in one block") {
  plan p({500, 300}, {{300, 1}, {0, 1}, {1, 0}});
  const auto blocks = p.cut();
  CHECK(indices{blocks.fold, blocks.columns, blocks.rows} == indices{1, 300, 500});
  CHECK(p.movement(1, 1) == detail::movement::run);
  CHECK(p.movement(2, 1) == detail::movement::splat);
}

TEST_CASE("a short last axis is folded into long rows") {
  plan p({10000, 3}, {{3, 1}, {0, 1}});
  const auto blocks = p.cut();
  CHECK(blocks.fold == 2);
  CHECK(blocks.columns % 32 == 0);
  CHECK(3 * blocks.columns <= detail::block_elements);
  CHECK(p.movement(0, 2) == detail::movement::run);
  CHECK(p.movement(1, 2) == detail::movement::packed);
}

TEST_CASE("a transposed operand is read in panels along its own rows") {
  plan p({100, 7, 2000}, {{14000, 2000, 1}, {1, 100, 700}});
  const auto blocks = p.cut();
  CHECK(p.loops() == indices{2000, 100, 7});
  CHECK(indices{blocks.columns, blocks.rows} == indices{detail::panel_columns, detail::panel_rows});
}

TEST_CASE("tiles cover a region once, within their budget") {
  for (int seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    generator random(seed);
    const indices shape = random.shape(4, 500);
    if (size_of(shape) == 0) continue;
    detail::box region{};
    region.cover(shape.data(), static_cast<int>(shape.size()));
    indices grain(shape.size());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      region.start[axis] = random.between(0, 3);
      grain[axis] = random.between(1, 3);
    }
    const index_t budget = random.between(1, 100);
    array<int> visits(shape);
    detail::tile_walk walk(region, grain.data(), budget);
    do {
      REQUIRE((region.holds(walk.tile) && walk.tile.size() <= std::max(budget, size_of(grain))));
      for_each_index({walk.tile.count, walk.tile.count + region.rank}, [&](indices index) {
        for (std::size_t axis = 0; axis < shape.size(); ++axis)
          index[axis] += walk.tile.start[axis] - region.start[axis];
        ++visits[index];
      });
    } while (walk.next());
    REQUIRE(std::count(visits.values.begin(), visits.values.end(), 1) == size_of(shape));
  }
}
