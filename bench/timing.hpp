// Times contestants in turn with Google Benchmark, and keeps the least time of each.
#pragma once

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace bench {

/// Seconds, by column.
using timings = std::map<std::string, double>;

struct least_times : benchmark::BenchmarkReporter {
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type != Run::RT_Iteration) continue;
      const double each = run.real_accumulated_time / static_cast<double>(run.iterations);
      double& least = seconds.try_emplace(run.run_name.function_name, each).first->second;
      least = std::min(least, each);
    }
  }

  timings seconds;
};

struct contestant {
  std::string column;
  std::function<void()> run;
  double estimate = 0;  // seconds for one call

  void run_and_estimate() {
    const auto start = std::chrono::steady_clock::now();
    run();
    estimate = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
};

struct schedule {
  int rounds;
  double round_seconds;  // for one contestant
  double most_seconds;   // a slow one stops after this, or three rounds
};

/// Round by round, so that a slow spell of the machine does not fall on one contestant.
inline timings measure(const std::vector<contestant>& contestants, const schedule& plan) {
  for (int round = 0; round < plan.rounds; ++round) {
    for (const contestant& one : contestants) {
      if (round >= 3 && round * one.estimate > plan.most_seconds) continue;
      const auto calls =
          static_cast<benchmark::IterationCount>(std::clamp(plan.round_seconds / one.estimate, 1.0, 1e4));
      const auto body = [&one, &plan, calls](benchmark::State& state) {
        // After a slow contestant, the machine takes more than one call to get back up to speed.
        if (one.estimate < plan.round_seconds) {
          for (benchmark::IterationCount call = 0; call < calls; ++call) one.run();
        }
        for ([[maybe_unused]] auto iteration : state) one.run();
      };
      benchmark::RegisterBenchmark(one.column.c_str(), body)->Iterations(calls);
    }
  }
  least_times reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  benchmark::ClearRegisteredBenchmarks();
  return reporter.seconds;
}

}  // namespace bench
