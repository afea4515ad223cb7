// sc::par on a user's pool, whose threads ThreadSanitizer can follow.
#include <shapecast/parallel.hpp>

#include <atomic>
#include <cstring>
#include <stdexcept>
#include <thread>
#include <vector>

#include "support/catch.hpp"
#include "support/random.hpp"

namespace sc = shapecast;

namespace {

using floats = sc::tensor<float>;

struct spawning_pool {
  int size() const { return threads; }
  void run(int count, sc::pool_job job) {
    ++runs;
    std::vector<std::thread> workers;
    workers.reserve(static_cast<std::size_t>(count));
    for (int i = count; i-- > 0;) workers.emplace_back(job, i);
    for (auto& worker : workers) worker.join();
  }

  int threads;
  int runs = 0;
};

/// Values of many magnitudes, so that a change in the order of a sum shows.
floats noise(const sc::any_shape& shape, int seed = 1) {
  reference::generator random(seed);
  floats t(shape, sc::uninitialized);
  for (float& x : t) x = std::ldexp(static_cast<float>(random.between(-9999, 9999)), -int(random.between(12, 24)));
  return t;
}

template <class A, class B>
bool same_bits(const A& a, const B& b) {
  return a.shape() == b.shape() &&
         (a.size() == 0 || std::memcmp(a.data(), b.data(), static_cast<std::size_t>(a.nbytes())) == 0);
}

/// Returns whether every pool was used.
template <class E>
bool check_bits(const E& e) {
  CAPTURE(e.shape());
  const auto expected = sc::eval(e);
  bool used = true;
  for (const int threads : {2, 7}) {
    spawning_pool pool{threads};
    CHECK(same_bits(sc::eval(sc::par.on(pool), e), expected));
    used = used && pool.runs > 0;
  }
  return used;
}

}  // namespace

TEST_CASE("element-wise work is shared along any axis, unless it is small") {
  const auto formula = [](const floats& a, const floats& b) { return a * sc::exp(b) + 1; };
  CHECK(check_bits(formula(noise({300, 701}), noise(sc::any_shape{701}))));
  CHECK(check_bits(formula(noise({1, 3, 70001}), noise({3, 70001}))));
  CHECK(check_bits(formula(noise({50001, 3}), noise({50001, 1}))));
  CHECK_FALSE(check_bits(formula(noise({100, 100}), noise({100, 100}))));
  CHECK_FALSE(check_bits(formula(noise({0, 100}), noise({1, 100}))));

  const sc::tensor<float, sc::shape<512, 512>> fixed = noise({512, 512});
  CHECK(check_bits(fixed * fixed + 2));
}

TEST_CASE("sums have the same bits over any axes and layout") {
  reference::generator random(3);
  const floats data = noise(sc::any_shape{560000});
  int shared = 0;
  for (int round = 0; round < 7; ++round) {
    const sc::index_t a = random.pick({1, 2, 5, 64, 900}), c = random.pick({1, 3, 17, 256});
    const sc::index_t b = data.size() / a / c;
    const auto order = random.permutation(3);
    const auto x = sc::permute(sc::view(data.data(), sc::any_shape{a, b, c}), sc::axes{order[0], order[1], order[2]});
    const auto axes = std::vector<sc::axes>{{0}, {1}, {2}, {0, 1}, {0, 2}, {1, 2}, {0, 1, 2}}[std::size_t(round)];
    CAPTURE(round, x.shape());
    shared += check_bits(sc::sum(x, axes, sc::keepdims));
    shared += check_bits(x - sc::sum(x, axes, sc::keepdims));
  }
  CHECK(shared >= 12);
}

TEST_CASE("rows that go backwards have the same bits") {
  const floats x = noise({20000, 30});
  CHECK(check_bits(sc::sum<-1>(sc::flip<-1>(x))));
  CHECK(check_bits(x - sc::sum<-1>(sc::flip<-1>(x), sc::keepdims)));
}

TEST_CASE("threads do not make a shared value whole, however many read it") {
  const sc::tensor<std::uint8_t> bytes(sc::any_shape{40'000'000});
  spawning_pool pool{2};
  sc::release_scratch();
  const auto e = sc::max(sc::let(~bytes, [](const auto& v) { return v | v | v | v; }));
  CHECK(sc::eval(sc::par.on(pool), e).item() == 255);
  CHECK(sc::scratch_bytes() < bytes.nbytes() / 10);
}

TEST_CASE("scatters, scans and quantiles have the same bits") {
  const floats x = noise({700, 401});
  const sc::tensor<int> bins = sc::arange<int>(700) % 3;
  CHECK(check_bits(sc::scattered_add<0>(x, bins, x - sc::mean<0>(x)) * 2));
  CHECK(check_bits(sc::scan<0>(x, sc::mean<0>(x), sc::vectorized([](auto y, auto v) { return y * 0.9f + v; }))));
  CHECK(check_bits(sc::median<1>(x)));
}

TEST_CASE("staged work has the same bits") {
  const floats x = noise({6, 130, 301});
  CHECK(check_bits(sc::softmax<-1>(x)));
  const sc::tensor<float, sc::shape<sc::dyn, 70>> tokens = noise({3001, 70});
  CHECK(check_bits(sc::softmax<-1>(tokens)));
  CHECK(check_bits(sc::cumsum<1>(x)));
  CHECK(check_bits(sc::argmax<-1>(x)));
  const sc::tensor<std::int64_t> rows = sc::arange<std::int64_t>(9) % 6;
  CHECK(check_bits(sc::take<0>(x, rows)));

  const floats a = noise({400, 1, 24}), b = noise({1, 300, 24}, 2);
  const auto distances = sc::sum<-1>(sc::square(a - b));
  CHECK(check_bits(distances));
  spawning_pool pool{3};
  const auto expected = sc::top_k<-1>(distances, 5, sc::smallest);
  const auto best = sc::top_k<-1>(sc::par.on(pool), distances, 5, sc::smallest);
  CHECK(same_bits(best.values, expected.values));
  CHECK(same_bits(best.indices, expected.indices));
  CHECK(pool.runs > 0);
}

TEST_CASE("products have the same bits, whichever method they take") {
  const auto product = [](const sc::any_shape& a, const sc::any_shape& b) {
    const floats left = noise(a), right = noise(b, 2);
    CAPTURE(a, b);
    return check_bits(sc::matmul(left, right)) && check_bits(sc::relu(sc::matmul(left * 2, right)));
  };
  CHECK(product({33, 300}, {300, 259}));
  CHECK(product({1001, 70}, {70, 19}));
  CHECK(product({9, 40, 50}, {9, 50, 70}));
  CHECK(product({2, 900}, {900, 701}));
  CHECK(product({1503, 801}, {801, 1}));
}

TEST_CASE("attention has the same bits") {
  const auto attention = [](const sc::any_shape& q, const sc::any_shape& k) {
    const floats queries = noise(q), keys = noise(k, 2);
    return check_bits(sc::scaled_dot_product_attention(queries * 2, keys, keys, {.causal = true}));
  };
  CHECK(attention({2, 4, 110, 8}, {2, 2, 130, 8}));
  CHECK(attention({9, 8, 1, 16}, {2, 1500, 16}));
}

TEST_CASE("a product has the same bits through a gather or a reshape") {
  const floats a = noise({16, 1024}), b = noise({1024, 256}, 2);
  for (const int count : {4, 40}) {  // a few columns are computed alone, which is too little to share
    const sc::tensor<std::int64_t> columns = sc::arange<std::int64_t>(count) * 3;
    CHECK(check_bits(sc::take<1>(sc::matmul(a, b), columns) + 1.f) == (count > 4));
  }

  const floats c = noise({385, 300}), d = noise({300, 500}, 2);
  CHECK(check_bits(sc::slice(sc::reshape(sc::matmul(c, d), {385, 1, 500}), sc::all, sc::all, sc::range(0, 100)) + 1.f));
}

TEST_CASE("gradients have the same bits") {
  const floats x = noise({120, 200}), w = noise({200, 130}, 2);
  const auto loss = [&](const auto& weights) { return sc::sum(sc::square(sc::matmul(x, weights))); };
  spawning_pool pool{4};
  const auto [value, gradients] = sc::value_and_grad(sc::par.on(pool), loss, w);
  const auto [expected_value, expected] = sc::value_and_grad(loss, w);
  CHECK(value == expected_value);
  CHECK(same_bits(std::get<0>(gradients), std::get<0>(expected)));
  CHECK(pool.runs >= 2);  // both passes

  floats into(w.shape());
  CHECK(sc::grad_into(sc::par.on(pool), std::tie(into), loss, w) == expected_value);
  CHECK(same_bits(into, std::get<0>(expected)));

  const floats tokens = noise({2, 3, 60, 16});
  const auto attends = [](const auto& t) {
    return sc::sum(sc::scaled_dot_product_attention(t, t, t, {.causal = true}));
  };
  CHECK(same_bits(std::get<0>(sc::grad(sc::par.on(pool), attends, tokens)), std::get<0>(sc::grad(attends, tokens))));
}

TEST_CASE("threads read the right side first, whatever overlaps") {
  spawning_pool pool{3};
  const auto check = [&](auto formula) {
    floats x = noise({600, 600});
    floats expected = x;
    const int before = pool.runs;
    sc::assign(expected, formula(expected));
    sc::assign(sc::par.on(pool), x, formula(x));
    CHECK(same_bits(x, expected));
    CHECK(pool.runs > before);
  };
  check([](const floats& x) { return x - sc::transpose(x); });
  check([](const floats& x) { return x - sc::slice(x, 0); });
  check([](const floats& x) { return x - sc::sum(x, sc::axes{1}, sc::keepdims); });
}

TEST_CASE("threads keep the indices that their first results overwrite") {
  const sc::tensor<int> x = sc::full(sc::any_shape{1024, 512}, 1000), bins = sc::full(sc::any_shape{512}, 0);
  const auto formula = [&](const sc::tensor<int>& y) {
    return sc::scattered_add<0>(bins, sc::slice(y, 0), 1) + sc::take<1>(x, sc::slice(y, 1));
  };
  sc::tensor<int> y = sc::full(x.shape(), 3);
  spawning_pool pool{3};
  sc::assign(sc::par.on(pool), y, formula(y));
  CHECK(pool.runs > 0);
  CHECK(sc::array_equal(y, x + sc::where(sc::arange(512) == 3, 512, 0)));
}

TEST_CASE("an exception from a user's function reaches the caller") {
  floats x = noise({400, 400});
  x(399, 7) = 100;
  const auto checked = sc::map([](float v) { return v < 100 ? v : throw std::domain_error("too big"); }, x);
  spawning_pool pool{4};
  CHECK_THROWS_AS(sc::eval(sc::par.on(pool), checked), std::domain_error);
  CHECK(pool.runs == 1);
  x(399, 7) = 0;
  CHECK(same_bits(sc::eval(sc::par.on(pool), checked), x));

  floats kept = noise({400, 401});
  CHECK_THROWS_AS(sc::assign(sc::par.on(pool), kept, checked), sc::shape_error);
  CHECK(same_bits(kept, noise({400, 401})));
}

TEST_CASE("users' threads may evaluate at once, with or without threads of their own") {
  const floats x = noise({3, 130, 301});
  const auto shared = sc::softmax<-1>(x);
  const floats expected = shared;
  std::atomic<int> right = 0;
  std::vector<std::thread> users;
  users.reserve(4);
  for (int threads = 1; threads <= 4; ++threads) {
    users.emplace_back([&, threads] {
      spawning_pool pool{threads};
      right +=
          same_bits(sc::eval(sc::par.on(pool), sc::softmax<-1>(x)), expected) && same_bits(sc::eval(shared), expected);
    });
  }
  for (auto& user : users) user.join();
  CHECK(right == 4);
}

TEST_CASE("several results share threads, and keep their bits") {
  const floats x = noise({900, 1001}), y = noise({900, 1001}, 2);
  spawning_pool pool{3};
  for (const sc::axes& over : {sc::axes{0}, sc::axes{1}, sc::axes{0, 1}}) {
    const auto [total, high] = sc::eval(sc::sum(x, over), sc::max(x, over));
    const int before = pool.runs;
    const auto [shared_total, shared_high] = sc::eval(sc::par.on(pool), sc::sum(x, over), sc::max(x, over));
    CHECK((pool.runs > before && same_bits(total, shared_total) && same_bits(high, shared_high)));
  }

  floats a = x, b = y;
  const int before = pool.runs;
  sc::assign(sc::par.on(pool), std::tie(a, b), std::tuple{a + b, a - b});
  CHECK((pool.runs == before + 1 && same_bits(a, sc::eval(x + y)) && same_bits(b, sc::eval(x - y))));
}

TEST_CASE("the calling thread holds its workers' scratch, and can free it") {
  // Each job has a thread of its own, and runs alone, so that the first does all the work.
  struct serial_pool {
    static int size() { return 2; }
    static void run(int count, sc::pool_job job) {
      for (int i = 0; i < count; ++i) std::thread(job, i).join();
    }
  } pool;
  const floats x = noise({700, 700});
  const auto e = sc::transpose(x) + x;
  sc::release_scratch();
  sc::eval(e);
  const sc::index_t alone = sc::scratch_bytes();
  sc::release_scratch();
  sc::eval(sc::par.on(pool), e);
  CHECK(sc::scratch_bytes() > alone);
  sc::release_scratch();
  CHECK(sc::scratch_bytes() == 0);
}

TEST_CASE("a last tile of a few sums has the same bits on threads") {
  for (const sc::index_t length : {9, 16, 20, 40}) CHECK(check_bits(sc::sum<1>(noise({65536 + 3, length}))));
}
