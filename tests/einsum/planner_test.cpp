#include <algorithm>
#include <random>
#include <shapecast/shapecast.hpp>

#include "support/reference.hpp"

using sc::index_set;
using sc::index_t;

namespace {

constexpr sc::detail::parsed_terms<2> parsed("b a...c, cA");
static_assert(parsed.is_fine() && parsed.terms[0].count == 3 && parsed.terms[0].ellipsis == 2);
static_assert(std::string_view(parsed.result.letter) == "Aab" && parsed.result.ellipsis == 0);

struct price {
  double operations = 0;
  double largest = 0;
};

template <int N>
price price_of(const sc::contraction_plan<N>& start, const sc::contraction_plan<N>& done) {
  std::vector<index_set> terms;
  // NOLINTNEXTLINE(performance-inefficient-vector-operation)
  for (int i = 0; i < N; ++i) terms.push_back(start.indices(i));
  price total;
  for (int k = 0; k < N - 1; ++k) {
    const auto& step = done.step_at(k);
    total.operations += done.size(terms.at(std::size_t(step.first)) | terms.at(std::size_t(step.second)));
    if (k < N - 2) total.largest = std::max(total.largest, done.size(step.kept));
    terms.push_back(step.kept);
  }
  return total;
}

/// The least of each cost, over every order.
template <int N>
void try_every_order(const sc::contraction_plan<N>& start, const sc::contraction_plan<N>& plan, price& least) {
  if (plan.count() == 1) {
    const price found = price_of(start, plan);
    least = {std::min(least.operations, found.operations), std::min(least.largest, found.largest)};
  }
  for (int i = 0; i < plan.count(); ++i) {
    for (int j = 0; j < i; ++j) {
      auto next = plan;
      next.contract(i, j);
      try_every_order(start, next, least);
    }
  }
}

}  // namespace

TEST_CASE("for few operands, each strategy finds the best of all orders") {
  std::mt19937 random(7);
  for (int round = 0; round < 100; ++round) {
    index_t extents[8];
    index_set operands[5];
    for (index_t& extent : extents) extent = 2 + index_t(random() % 20);
    for (index_set& set : operands) set = random() & random() & 255;
    const sc::contraction_plan<5> start(operands, (operands[0] | operands[3]) & random(), extents);
    price least{1e300, 1e300};
    try_every_order(start, start, least);
    auto quick = start;
    auto small = start;
    sc::fewest_operations::order(quick);
    sc::smallest_intermediate::order(small);
    CAPTURE(round);
    REQUIRE(price_of(start, quick).operations == least.operations);
    REQUIRE(price_of(start, small).largest == least.largest);
  }
}

TEST_CASE("a long chain that ends in a vector takes only matrix-vector products") {
  index_t extents[12];
  index_set operands[12];
  for (int i = 0; i < 12; ++i) {
    extents[i] = 100;
    operands[i] = index_set{i < 11 ? 3U : 1U} << i;
  }
  const sc::contraction_plan<12> start(operands, 1, extents);
  auto plan = start;
  sc::fewest_operations::order(plan);
  CHECK(price_of(start, plan).operations == 11 * 100 * 100);
  CHECK_THROWS_WITH(plan.contract(0, 1), "einsum: cannot contract terms 0 and 1 of 1");
}
