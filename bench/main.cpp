// Checks every contestant against the plain loop, times them in turn, and prints one Markdown table.
#include <benchmark/benchmark.h>
#include <sys/mman.h>

#include <shapecast/core/float16.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <fstream>
#include <map>
#include <memory>
#include <new>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "build_info.hpp"
#include "rows.hpp"
#include "timing.hpp"

namespace {

using namespace bench;

/// The buffers of a row, which all its contestants share.
class workspace {
 public:
  explicit workspace(const row& work) : result_(work.buffers[0]) {
    std::vector<std::size_t> offsets;
    std::size_t size = 0;
    for (const buffer& part : work.buffers) {
      // At different offsets in a page, a load is not mistaken for a recent store.
      offsets.push_back(round_up(size, 4096) + 1024 * offsets.size());
      size = offsets.back() + static_cast<std::size_t>(part.count) * size_of(part.element);
    }
    size = round_up(size + 4096, huge_page);  // some kernels prefetch past their end
    memory_.reset(std::aligned_alloc(huge_page, size));
    if (!memory_) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
    madvise(memory_.get(), size, MADV_HUGEPAGE);
#endif
    std::mt19937 random(1);
    for (const buffer& part : work.buffers) {
      pointers_.push_back(static_cast<char*>(memory_.get()) + offsets[pointers_.size()]);
      std::uniform_real_distribution<double> values(part.low, part.high);
      fill(part, pointers_.back(), [&] { return values(random); });
    }
  }

  void run(const kernel& entry) const { entry.run(pointers_.data()); }

  /// Shows up elements that a kernel fails to write.
  void spoil_result() const {
    fill(result_, pointers_[0], [] { return -77.0; });
  }

  std::vector<double> result() const {
    const auto widened = [&](const auto* data) { return std::vector<double>(data, data + result_.count); };
    if (result_.element == type::bf16) return widened(static_cast<shapecast::bfloat16*>(pointers_[0]));
    return result_.element == type::f64 ? widened(static_cast<double*>(pointers_[0]))
                                        : widened(static_cast<float*>(pointers_[0]));
  }

 private:
  static constexpr std::size_t huge_page = 2 << 20;

  static std::size_t round_up(std::size_t size, std::size_t unit) { return (size + unit - 1) / unit * unit; }
  static std::size_t size_of(type element) {
    return element == type::u8 ? 1 : element == type::bf16 ? 2 : element == type::f32 ? 4 : 8;
  }

  template <class Next>
  static void fill(const buffer& part, void* to, Next next) {
    const auto as = [&]<class T>(T* data) {
      std::generate_n(data, part.count, [&] { return static_cast<T>(next()); });
    };
    if (part.element == type::u8) as(static_cast<std::uint8_t*>(to));
    if (part.element == type::bf16) as(static_cast<shapecast::bfloat16*>(to));
    if (part.element == type::f32) as(static_cast<float*>(to));
    if (part.element == type::f64) as(static_cast<double*>(to));
  }

  buffer result_;
  std::unique_ptr<void, void (*)(void*)> memory_{nullptr, std::free};
  std::vector<void*> pointers_;
};

std::vector<contestant> entrants_of(const row& work, const workspace& space) {
  std::vector<contestant> found;
  for (const kernel& entry : kernels) {
    const auto run = [&space, &entry] { space.run(entry); };
    if (entry.row == work.name) found.push_back({std::string(entry.contestant), run});
    if (entry.row == work.respells && entry.contestant != "any_shape" && entry.contestant != "two threads") {
      found.push_back({std::string(entry.contestant == "static" ? "original" : entry.contestant), run});
    }
  }
  std::stable_partition(found.begin(), found.end(), [](const contestant& one) { return one.column == "loop"; });
  return found;
}

/// The first entrant is the reference. Also estimates each one's time.
void check(const row& work, const workspace& space, std::vector<contestant>& entrants) {
  const double tolerance = work.buffers[0].element == type::f64 ? 1e-12 : 1e-4;
  std::vector<double> expected;
  double typical = 0;
  for (contestant& one : entrants) {
    space.spoil_result();
    one.run_and_estimate();
    const std::vector<double> got = space.result();
    if (expected.empty()) {
      expected = got;
      for (const double value : got) typical += std::abs(value) / static_cast<double>(got.size());
    }
    const std::size_t written = one.column == "forward" ? 1 : got.size();  // the loss, without its gradients
    for (std::size_t i = 0; i < written; ++i) {
      if (std::abs(got[i] - expected[i]) <= tolerance * (std::abs(expected[i]) + typical)) continue;
      throw std::runtime_error(std::string(work.name) + ": " + one.column + " gives " + std::to_string(got[i]) +
                               " at element " + std::to_string(i) + ", and the loop " + std::to_string(expected[i]));
    }
  }
}

std::string cpu_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  }
  return "unknown";
}

/// NaN stands for a contestant that has no entry.
void print_cell(const char* format, double value) {
  std::isnan(value) ? std::printf(" -") : std::printf(format, value);
  std::printf(" |");
}

class table {
 public:
  explicit table(const std::string& command) {
    std::printf("- commit: %s\n- compiler: %s\n- flags: `%s`\n- CPU: %s\n- command: `%s`\n\n", commit, compiler,
                BENCH_FLAGS, cpu_name().c_str(), command.c_str());
    std::printf(
        "Times are in microseconds. The limit is the faster of loop and hand; the peers are Eigen and xtensor.\n"
        "For matrix products, hand is OpenBLAS on one thread; for einsum_chain, it is matmul in the best order.\n\n"
        "| row | static | any_shape | loop | hand | Eigen | xtensor | static/limit | any_shape/limit "
        "| static/best peer | also |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|---|\n");
  }

  void add(const row& work, const timings& seconds) {
    const auto time = [&](const char* column) {
      return seconds.contains(column) ? seconds.at(column) * 1e6 / work.repeats : NAN;
    };
    std::printf("| %s |", std::string(work.name).c_str());
    for (const char* column : {"static", "any_shape", "loop", "hand", "Eigen", "xtensor"}) {
      print_cell(time(column) < 1000 ? " %.4g" : " %.0f", time(column));
    }
    const double limit = std::fmin(time("loop"), time("hand")), peer = std::fmin(time("Eigen"), time("xtensor"));
    const double ratios[] = {time("static") / limit, time("any_shape") / limit, time("static") / peer};
    for (const double ratio : ratios) print_cell(" %.2f", ratio);
    if (seconds.contains("xarray")) {
      std::printf(" xarray %.4g; any_shape/xarray %.2f", time("xarray"), time("any_shape") / time("xarray"));
    }
    if (seconds.contains("forward")) {
      std::printf(" forward %.4g; static/forward %.2f", time("forward"), time("static") / time("forward"));
    }
    if (seconds.contains("two threads"))
      std::printf(" two threads: %.2f times as fast", time("static") / time("two threads"));
    static_times_[work.name] = time("static");
    if (static_times_.contains(work.narrows)) {
      std::printf(" %.2f times as fast as %s", static_times_[work.narrows] / time("static"),
                  std::string(work.narrows).c_str());
    }
    if (work.respells.empty() && work.in_mean) {
      for (int i = 0; i < 3; ++i) logs_[i] += std::log(ratios[i]);
      ++count_;
    } else if (!work.respells.empty()) {
      std::printf(" %.2f times static %s", time("static") / time("original"), std::string(work.respells).c_str());
    }
    std::printf(" |\n");
    std::fflush(stdout);
  }

  void finish() const {
    if (count_ < 2) return;
    std::printf("| geometric mean | | | | | | |");
    for (const double sum : logs_) print_cell(" %.2f", std::exp(sum / count_));
    std::printf(" of %d rows, each workload once |\n", count_);
  }

 private:
  std::map<std::string_view, double> static_times_;
  double logs_[3] = {};
  int count_ = 0;
};

int usage(const std::vector<row>& rows) {
  std::string text = "usage: bench [--check] [row...]\n--check compares the results, and times nothing.\nrows:";
  for (const row& work : rows) text.append(" ").append(work.name);
  std::fprintf(stderr, "%s\n", text.c_str());
  return 2;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<row> rows = all_rows();
  std::vector<row> chosen;
  bool check_only = false;
  std::string command = "./dev bench";
  for (int i = 1; i < argc; ++i) {
    const std::string_view argument = argv[i];
    const auto named = std::find_if(rows.begin(), rows.end(), [&](const row& work) { return work.name == argument; });
    if (named != rows.end()) {
      chosen.push_back(*named);
    } else if (argument == "--check") {
      check_only = true;
    } else {
      return usage(rows);
    }
    command.append(" ").append(argument);
  }
  // A slow spell of the machine can outlast a row, so the whole table is measured several times.
  const int passes = chosen.empty() && !check_only ? 3 : 1;
  if (chosen.empty()) chosen = rows;
  benchmark::Initialize(&argc, argv);

  try {
    const auto results = check_only ? nullptr : std::make_unique<table>(command);
    std::map<std::string_view, timings> least;
    for (int pass = 1; pass <= passes; ++pass) {
      for (const row& work : chosen) {
        const workspace space(work);
        std::vector<contestant> entrants = entrants_of(work, space);
        check(work, space, entrants);
        if (!results) {
          std::printf("%s: %zu kernels agree\n", std::string(work.name).c_str(), entrants.size());
          continue;
        }
        for (const auto& [column, seconds] : measure(entrants, {passes > 1 ? 15 : 25, 0.004, 0.3})) {
          double& kept = least[work.name].try_emplace(column, seconds).first->second;
          kept = std::min(kept, seconds);
        }
        if (pass == passes) results->add(work, least[work.name]);
      }
    }
    if (results) results->finish();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench: %s\n", error.what());
    return 1;
  }
  return 0;
}
