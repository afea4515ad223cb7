// sc::par on OpenMP's threads.
#include <omp.h>
#include <shapecast/parallel.hpp>

#include <atomic>
#include <stdexcept>

#include "support/catch.hpp"

namespace sc = shapecast;

namespace {

/// Doubles its elements, refuses negative ones, and notes the largest team that it ran in.
struct watched {
  float operator()(float x) const {
    if (omp_get_num_threads() > *team) *team = omp_get_num_threads();
    return x >= 0 ? 2 * x : throw std::domain_error("negative");
  }
  std::atomic<int>* team;
};

/// The size of the team, or 0 if a result is wrong.
int team_for(sc::index_t size, float last = 1) {
  sc::tensor<float, sc::shape<sc::dyn>> x(sc::shape<sc::dyn>{size});
  x(size - 1) = last;
  std::atomic<int> team = 0;
  const auto y = sc::eval(sc::par, sc::map(watched{&team}, x));
  return y(0) == 0 && y(size - 1) == 2 * last ? team.load() : 0;
}

}  // namespace

TEST_CASE("sc::par follows OpenMP's thread count") {
  for (const int threads : {1, 2, 3}) {
    omp_set_num_threads(threads);
    CHECK(team_for(200000) == threads);
    CHECK(team_for(1000) == 1);
    CHECK_THROWS_AS(team_for(200000, -1), std::domain_error);
  }
}

TEST_CASE("a call inside a parallel region stays on its thread") {
  omp_set_num_threads(3);
  std::atomic<int> right = 0;
#pragma omp parallel num_threads(2)
  right += team_for(200000) == 2;
  CHECK(right == 2);
}
