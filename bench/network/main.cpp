// Evaluates one network in every mode, checks that the values agree, and prints a Markdown table of time and work.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdio>
#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "dense.hpp"
#include "generator.hpp"

namespace {

using namespace bench;

struct contestant {
  std::string mode;
  std::string strategy;
  std::function<ex(work&)> run;
  work done = {};
  double seconds = 1e300;
};

/// The exact value at a point. Modes nest their results differently, and expanding one would take far too long.
class point {
 public:
  point(const std::vector<GiNaC::symbol>& symbols, unsigned seed) {
    std::mt19937 random(seed);
    for (const GiNaC::symbol& s : symbols) known_.emplace(s, GiNaC::numeric(static_cast<long>(random() % 1000003)));
  }

  GiNaC::numeric operator()(const ex& e) {
    if (GiNaC::is_a<GiNaC::numeric>(e)) return GiNaC::ex_to<GiNaC::numeric>(e);
    if (const auto found = known_.find(e); found != known_.end()) return found->second;
    GiNaC::numeric value = (*this)(e.op(0));
    for (std::size_t i = 1; i < e.nops(); ++i) {
      const GiNaC::numeric next = (*this)(e.op(i));
      value = GiNaC::is_a<GiNaC::add>(e) ? value + next : GiNaC::is_a<GiNaC::mul>(e) ? value * next : value.power(next);
    }
    return known_[e] = value;
  }

 private:
  std::unordered_map<ex, GiNaC::numeric, std::hash<ex>, GiNaC::ex_is_equal> known_;
};

/// Keeps each contestant's least time. A benchmark's name is its place in the list.
class collector : public benchmark::BenchmarkReporter {
 public:
  explicit collector(std::vector<contestant>& every) : every_(every) {}
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type != Run::RT_Iteration) continue;
      double& least = every_[std::stoul(run.benchmark_name())].seconds;
      least = std::min(least, run.cpu_accumulated_time);
    }
  }

 private:
  std::vector<contestant>& every_;
};

class contest {
 public:
  explicit contest(const std::vector<node>& nodes) : dense_(nodes) {
    std::vector<sc::network<ex>::node> made;
    for (const node& own : nodes) {
      std::vector<sc::network<ex>::node> children;
      for (const std::size_t child : own.children) children.push_back(made[child]);
      made.push_back(own.kind == node::leaf  ? net_.tensor(own.value, own.indices)
                     : own.kind == node::sum ? net_.sum(children)
                                             : net_.product(children));
    }
    root_ = made.back();
    enter<sc::fewest_operations>("fewest_operations");
    enter<sc::smallest_intermediate>("smallest_intermediate");
    enter<sc::smallest_result_rank>("smallest_result_rank");
    every.push_back({"default", "fewest_operations", sparse<sc::fewest_operations>(0)});
  }

  std::vector<contestant> every;

 private:
  template <class Strategy>
  std::function<ex(work&)> sparse(sc::index_t cap) {
    return [this, cap](work& done) {
      cap == 0 ? net_.reset_cap() : net_.set_cap(cap);
      const sc::work_counter counter;
      ex value = net_.evaluate<Strategy>(root_).item();
      done = {counter.stored_entries(), counter.multiplications(), counter.additions()};
      return value;
    };
  }

  template <class Strategy>
  void enter(const char* strategy) {
    every.push_back({"dense", strategy, [this](work& done) {
                       ex value = dense_.evaluate<Strategy>();
                       done = dense_.done;
                       return value;
                     }});
    every.push_back({"eager sparse (cap 1)", strategy, sparse<Strategy>(1)});
    for (const int cap : {8, 96, 600})
      every.push_back({"lazy, cap " + std::to_string(cap), strategy, sparse<Strategy>(cap)});
    every.push_back({"lazy, no cap", strategy, sparse<Strategy>(sc::no_cap)});
  }

  dense_network dense_;
  sc::network<ex> net_;
  sc::network<ex>::node root_;
};

bool values_agree(std::vector<contestant>& every, const generator& network) {
  GiNaC::numeric expected;
  for (contestant& own : every) {
    const GiNaC::numeric value = point(network.symbols, 7)(own.run(own.done));
    if (&own == every.data()) expected = value;
    if (value != expected || value.is_zero()) {
      std::fprintf(stderr, "%s with %s gives a wrong value\n", own.mode.c_str(), own.strategy.c_str());
      return false;
    }
  }
  return true;
}

void time_in_turn(std::vector<contestant>& every, int rounds) {
  collector reporter(every);
  for (int round = 0; round < rounds; ++round) {
    benchmark::ClearRegisteredBenchmarks();
    for (std::size_t k = 0; k < every.size(); ++k) {
      contestant& own = every[k];
      const auto run = [&own](benchmark::State& state) {
        while (state.KeepRunning()) own.run(own.done);
      };
      // The other modes have a turn for each strategy, so the default's one turn is as long as theirs together.
      const double turn = own.mode == "default" ? 0.6 : 0.2;
      const int repetitions = static_cast<int>(std::clamp(turn / own.seconds, 1.0, 100.0));
      benchmark::RegisterBenchmark(std::to_string(k).c_str(), run)->Iterations(1)->Repetitions(repetitions);
    }
    benchmark::RunSpecifiedBenchmarks(&reporter);
  }
}

void print_table(const std::vector<contestant>& every) {
  std::vector<contestant> rows;  // each mode in its best order
  for (const contestant& own : every) {
    const auto row = std::find_if(rows.begin(), rows.end(), [&](const contestant& r) { return r.mode == own.mode; });
    if (row == rows.end()) {
      rows.push_back(own);
    } else if (own.seconds < row->seconds) {
      *row = own;
    }
  }
  const double chosen = rows.back().seconds;
  double best = chosen;
  std::printf("| mode | order | ms | time / default | multiplications | additions | stored entries |\n");
  std::printf("|---|---|--:|--:|--:|--:|--:|\n");
  for (const contestant& row : rows) {
    best = std::min(best, row.seconds);
    std::printf("| %s | `%s` | %.1f | %.2f | %td | %td | %td |\n", row.mode.c_str(), row.strategy.c_str(),
                1e3 * row.seconds, row.seconds / chosen, row.done.multiplications, row.done.additions, row.done.stored);
  }
  std::printf(
      "\nThe default is %.1f times as fast as dense and %.1f times as fast as eager sparse, and takes %.0f%% "
      "longer than the best mode.\n",
      rows[0].seconds / chosen, rows[1].seconds / chosen, 100 * (chosen / best - 1));
}

}  // namespace

int main(int argc, char** argv) {
  settings chosen;
  int rounds = 5;
  for (int i = 1; i < argc; ++i) {
    const std::string argument = argv[i];
    char rest = 0;
    if (argument == "--check") {
      rounds = 0;
    } else if (argument == "--symbolic-vectors") {
      chosen.symbolic_vectors = true;
    } else if (std::sscanf(argv[i], "--seed=%9u%c", &chosen.seed, &rest) != 1 &&
               (std::sscanf(argv[i], "--rounds=%5d%c", &rounds, &rest) != 1 || rounds < 1) &&
               (std::sscanf(argv[i], "--monomials=%5d%c", &chosen.monomials, &rest) != 1 || chosen.monomials < 1)) {
      std::fprintf(stderr,
                   "usage: bench_network [--check] [--rounds=N] [--seed=N] [--monomials=N] [--symbolic-vectors]\n");
      return 2;
    }
  }

  const generator network(chosen);
  contest all(network.nodes);
  if (!values_agree(all.every, network)) return 1;
  std::printf(
      "Seed %u: %zu nodes, %d scalars of %d monomials, %d one-hot vectors and %d with three non-zeros. "
      "All modes give the same value.\n\n",
      chosen.seed, network.nodes.size(), network.scalars, chosen.monomials, network.one_hots, network.three_vectors);
  if (rounds == 0) return 0;

  time_in_turn(all.every, rounds);
  print_table(all.every);
}
