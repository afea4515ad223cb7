// How much stack a gradient takes. A thread of musl has 128 KiB.
#include <pthread.h>

#include "grad/differences.hpp"

using namespace differences;

namespace {

/// Runs on a thread whose stack is filled with a pattern, and returns how many KiB of it were overwritten.
index_t stack_taken(const std::function<void()>& work) {
  constexpr std::size_t bytes = 2 << 20;
  constexpr unsigned char pattern = 0xA5;
  const std::unique_ptr<unsigned char, void (*)(void*)> stack(
      static_cast<unsigned char*>(std::aligned_alloc(1 << 16, bytes)), std::free);
  std::fill_n(stack.get(), bytes, pattern);
  struct job {
    const std::function<void()>& work;
    const unsigned char* top;
  } given{work, nullptr};
  const auto run = [](void* argument) -> void* {
    auto& own = *static_cast<job*>(argument);
    own.top = static_cast<const unsigned char*>(__builtin_frame_address(0));
    own.work();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_t thread;
  REQUIRE(pthread_attr_init(&attributes) == 0);
  REQUIRE(pthread_attr_setstack(&attributes, stack.get(), bytes) == 0);
  REQUIRE(pthread_create(&thread, &attributes, run, &given) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  return (given.top - std::find_if(stack.get(), stack.get() + bytes, [](auto byte) { return byte != pattern; })) / 1024;
}

// Much of that stack is left for the caller. AddressSanitizer pads every local, and clang 23 takes 82 KiB unoptimised.
#if defined(__SANITIZE_ADDRESS__)
constexpr index_t most_stack = 192;
#elif defined(__clang__)
constexpr index_t most_stack = __has_feature(address_sanitizer) ? 192 : 96;
#else
constexpr index_t most_stack = 72;
#endif

template <class X, class Labels, class... P>
index_t stack_of_perceptron(const X& x, const Labels& labels, const P&... parameters) {
  const auto loss = [&](const auto& w1, const auto& b1, const auto& w2, const auto& b2) {
    return sc::cross_entropy(sc::matmul(sc::relu(sc::matmul(x, w1) + b1), w2) + b2, labels);
  };
  double last_slope = 0;
  const index_t taken = stack_taken([&] { last_slope = std::get<3>(sc::grad(loss, parameters...))(9); });
  CHECK(std::abs(last_slope - 0.1) < 1e-12);  // all is zero, so each class has that share
  return taken;
}

}  // namespace

TEST_CASE("the gradient of a two-layer perceptron fits a small thread's stack") {
  CHECK(stack_of_perceptron(fixed<32, 32>(), sc::tensor<int, sc::shape<32>>(), fixed<32, 32>(), fixed<32>(),
                            fixed<32, 10>(), fixed<10>()) < most_stack);
  using any = sc::tensor<double>;
  CHECK(stack_of_perceptron(any(any_shape{32, 784}), sc::tensor<int>(any_shape{32}), any(any_shape{784, 64}),
                            any(any_shape{64}), any(any_shape{64, 10}), any(any_shape{10})) < most_stack);
}

TEST_CASE("so does that of a fold of 10,000 steps") {
  const std::vector<sc::tensor<double>> factors(10'000, fixed<2>{1, -1});
  auto slopes = factors;
  const auto loss = [](const auto& all) {
    return sc::sum(sc::fold(all, sc::tensor<double>(fixed<2>{2, 3}),
                            [](const auto& h, const auto& w) { return h * w * sc::abs(sc::stop_gradient(w)); }));
  };
  double value = 0;
  CHECK(stack_taken([&] { value = sc::grad_into(slopes, loss, factors); }) < most_stack);
  CHECK(value == 5);
  CHECK(std::all_of(slopes.begin(), slopes.end(), [](const auto& each) { return values(each) == list{2, -3}; }));
}
