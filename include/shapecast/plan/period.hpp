// How loops with short rows are cut into periods, which fill whole registers.
#pragma once

#include "shapecast/plan/loops.hpp"

namespace shapecast::detail {

/// A period is the loops before `loop`, which have `inner` elements, and some steps of that one.
struct period {
  int loop;
  index_t inner;
  index_t steps;
  index_t count;
  index_t rest;  // the steps after the last period: none, or at least a register's worth

  /// Of one period and the rest together.
  constexpr index_t registers(index_t lanes) const {
    return divide_up(count > 0 ? steps * inner : 0, lanes) + divide_up(rest * inner, lanes);
  }
};

/// The nest has at least `lanes` elements. The loop that is cut may be its spare one.
constexpr period plan_period(const loop_nest& nest, index_t lanes) {
  index_t inner = nest.extent[0];
  for (int loop = 1; loop < nest.depth; inner *= nest.extent[loop++]) {
    // With as many steps as lanes, an input that has one element for each step is one load. Long steps just overlap.
    const index_t steps = inner <= 8 ? lanes : inner < 8 * lanes ? larger(lanes / (inner & -inner), 1) : 1;
    const index_t extent = nest.extent[loop];
    if (extent < steps) continue;
    const index_t rest = extent % steps + (extent % steps != 0 && extent % steps * inner < lanes ? steps : 0);
    return {loop, inner, steps, (extent - rest) / steps, rest};
  }
  return {nest.depth, inner, 1, 1, 0};
}

}  // namespace shapecast::detail
