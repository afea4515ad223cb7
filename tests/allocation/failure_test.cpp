// Fails each allocation of an operation in turn.
#include <pthread.h>

#include <algorithm>
#include <functional>
#include <ostream>
#include <shapecast/parallel.hpp>
#include <string>

#include "allocation/counter.hpp"
#include "support/reference.hpp"

using sc::any_shape;
using sc::tensor;

namespace {

using floats = tensor<float>;

floats ramp(const any_shape& extents) {
  floats made(extents);
  int next = 0;
  for (float& x : made) x = static_cast<float>(next++ % 101) / 101;
  return made;
}

template <class T>
bool same(const tensor<T>& a, const tensor<T>& b) {
  return a.shape() == b.shape() && std::equal(a.begin(), a.end(), b.begin());
}

/// After each failure the destination has a shape that fits its elements, nothing has leaked, and the operation works.
template <class T>
void check_failures(const tensor<T>& before, const std::function<void(tensor<T>&)>& work) {
  tensor<T> expected = before;
  work(expected);
  long failures = 0;
  for (bool failed = true; failed; failures += failed ? 1 : 0) {
    sc::release_scratch();
    const long live = allocations - releases;
    bool threw = false, valid = true, works = true;
    {
      tensor<T> out = before;
      failing_allocation = allocations + failures + 1;
      try {
        work(out);
      } catch (const std::bad_alloc&) {
        threw = true;
      }
      failed = allocations >= failing_allocation.exchange(-1);
      if (threw) {
        valid = out.shape() == before.shape();
        out = before;  // writes every element
        work(out);
      }
      works = same(out, expected);
    }
    sc::release_scratch();
    const long leaked = allocations - releases - live - (failed ? 1 : 0);
    CAPTURE(failures);
    REQUIRE(threw == failed);
    REQUIRE(valid);
    REQUIRE(works);
    REQUIRE(leaked == 0);
    REQUIRE(sc::scratch_bytes() == 0);  // so no scope was left open
  }
  CHECK(failures > 0);
}

/// Into a destination that must grow, and into one that already has the shape.
void check_failures(const std::function<void(floats&)>& work) {
  floats result = ramp(any_shape{3});
  check_failures<float>(result, work);
  work(result);
  check_failures<float>(ramp(result.shape()), work);
}

/// Unlike std::thread, it starts threads without an allocation that could be made to fail.
struct plain_pool {
  static int size() { return 3; }
  void run(int count, sc::pool_job job) {
    struct task {
      pthread_t thread;
      sc::pool_job job;
      int worker;
    } tasks[3];
    const auto start = [](void* given) -> void* {
      static_cast<task*>(given)->job(static_cast<task*>(given)->worker);
      return nullptr;
    };
    for (int i = 0; i < count; ++i) {
      tasks[i] = {{}, job, i};
      if (pthread_create(&tasks[i].thread, nullptr, start, &tasks[i]) != 0) std::abort();
    }
    for (int i = 0; i < count; ++i) pthread_join(tasks[i].thread, nullptr);
    ++runs;
  }

  int runs = 0;
};

}  // namespace

TEST_CASE("a failed allocation in making or assigning a tensor") {
  const floats x = ramp({150, 150});
  check_failures<float>(ramp(any_shape{3}), [&](floats& out) { out = x; });
  check_failures([&](floats& out) { out = floats(x) + floats(x.shape()); });
  check_failures<float>(x, [](floats& out) { out = out + sc::transpose(out); });
  check_failures([&](floats& out) { out = sc::concat(sc::unstack(sc::view(x.data(), any_shape{3, 4}))); });
}

TEST_CASE("a failed allocation in an element's own constructor") {
  tensor<std::string> words(any_shape{3, 3});
  char letter = 'a';
  for (std::string& word : words) word.assign(40, letter++);
  check_failures<std::string>(tensor<std::string>(any_shape{2}), [&](auto& out) { out = words; });
  check_failures<std::string>(words, [](auto& out) { out = out + sc::transpose(out); });
}

TEST_CASE("a failed allocation in scratch, let, a product or top_k") {
  const floats x = ramp({150, 150});
  check_failures([&](floats& out) { out = sc::softmax(x, 0); });
  const floats thin = ramp({150, 8}), flat = ramp({8, 150});
  check_failures([&](floats& out) { out = sc::matmul(thin, flat); });
  check_failures([&](floats& out) { out = sc::top_k(thin, 100, 0).values; });
}

TEST_CASE("a failed allocation in a gradient") {
  const floats x = ramp({150, 4}), weights = ramp({4, 150});
  check_failures([&](floats& out) {
    out = std::get<0>(sc::grad([&](const auto& w) { return sc::sum(sc::matmul(x, w)); }, weights));
  });
}

TEST_CASE("a failed allocation in printing or explaining") {
  struct : std::streambuf {
    int overflow(int c) override { return ++length, c; }
    int length = 0;
  } sink;
  const floats x = ramp({4, 30});
  check_failures<float>(ramp(any_shape{1}), [&](floats& out) {
    std::ostream stream(&sink);
    sink.length = 0;
    stream << x;
    out(0) = static_cast<float>(sc::explain(sc::matmul(x, sc::transpose(x))).size()) + static_cast<float>(sink.length);
  });
}

TEST_CASE("a failed allocation on a worker thread reaches the caller") {
  const floats x = ramp({400, 400});
  plain_pool pool;
  check_failures<float>(x, [&](floats& out) { out = sc::eval(sc::par.on(pool), sc::softmax(x, 1)); });
  check_failures<float>(x, [&](floats& out) { sc::assign(sc::par.on(pool), out, out + sc::transpose(out)); });
  CHECK(pool.runs > 0);
}
