// This program replaces the global operator new, to count its calls and to make them fail.
#include <cstdlib>
#include <new>
#include <thread>

#include "allocation/counter.hpp"
#include "support/reference.hpp"

using sc::any_shape;
using sc::dyn;
using sc::shape;
using sc::tensor;

namespace {

thread_local std::size_t largest = 0;

[[gnu::noinline]] void* allocate(std::size_t bytes, std::align_val_t alignment = std::align_val_t{16}) noexcept {
  if (++allocations == failing_allocation) return nullptr;
  largest = std::max(largest, bytes);
  const auto unit = static_cast<std::size_t>(alignment);
  return std::aligned_alloc(unit, (bytes / unit + 1) * unit);
}
void* or_throw(void* block) { return block != nullptr ? block : throw std::bad_alloc(); }
[[gnu::noinline]] void release(void* block) {
  releases += block != nullptr ? 1 : 0;
  std::free(block);
}

}  // namespace

void* operator new(std::size_t bytes) { return or_throw(allocate(bytes)); }
void* operator new(std::size_t bytes, std::align_val_t alignment) { return or_throw(allocate(bytes, alignment)); }
void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept { return allocate(bytes); }
void operator delete(void* block) noexcept { release(block); }
void operator delete(void* block, std::size_t) noexcept { release(block); }
void operator delete(void* block, std::align_val_t) noexcept { release(block); }
void operator delete(void* block, std::size_t, std::align_val_t) noexcept { release(block); }

TEST_CASE("shapes, views and expressions allocate nothing") {
  const tensor<float> a(any_shape{2, 1, 2, 1, 2, 1, 2, 3});
  const tensor<float, shape<dyn>> b{1, 2, 3};
  sc::index_t size = 0;
  CHECK(count([&] { size = (sc::exp(a) * b.view() + sc::view(b.data(), any_shape{3}, {1})).size(); }) == 0);
  CHECK(size == 48);
}

TEST_CASE("small static tensors allocate nothing, even when cold") {
  sc::release_scratch();
  float result = 0;
  CHECK(count([&] {
          tensor<float, shape<4, 4>> a;
          a += tensor<float, shape<4>>{1, 2, 3, 4};
          result = sc::eval(a * a)(3, 3);
        }) == 0);
  CHECK(result == 16);
}

TEST_CASE("a broadcast allocates only its result") {
  const tensor<float> x(any_shape{64, 50, 128});
  const tensor<float> context(any_shape{64, 1, 128});
  tensor<float> out;
  sc::release_scratch();
  CHECK(count([&] { out = (x + context) * 2; }) == 1);
  CHECK(count([&] { out = (x + context) * 2; }) == 0);
  CHECK(count([&] { out += context; }) == 0);
  CHECK(count([&] { out = x; }) == 0);
  CHECK(count([&] { out = sc::eval(std::move(out)); }) == 0);
}

TEST_CASE("packing, hoisting and overlap allocate nothing once warm") {
  const any_shape full = GENERATE(any_shape{2, 2}, any_shape{30000, 3}, any_shape{300, 300});
  tensor<float> x(full);
  const tensor<float> row(any_shape{full[1]});
  const auto turned = sc::view(x.data(), full, {1, full[0]});
  const auto work = [&] {
    x = x / sc::sqrt(row + 1) + turned;
    x -= row;
  };
  sc::release_scratch();
  CHECK(count_warm(work) == 0);
}

TEST_CASE("a staged operand takes a tile of scratch, not a temporary") {
  tensor<float> x(any_shape{1000, 1000});
  tensor<float> out(x.shape());
  sc::release_scratch();
  out = sc::map([](float v) { return v + 1; }, x) * 2;
  CHECK(out(999, 999) == 2);
  CHECK(sc::scratch_bytes() < x.nbytes() / 10);
}

TEST_CASE("a size that overflows is refused before any elements are allocated") {
  const float one = 1;
  const auto wide = sc::view(&one, any_shape{1L << 31}, {0});
  const auto tall = sc::view(&one, any_shape{1L << 31, 1}, {0, 0});
  largest = 0;
  CHECK_THROWS_AS(sc::eval(wide + tall), sc::shape_error);
  CHECK_THROWS_AS(tensor<float>(any_shape{1L << 32, 1L << 32}), sc::shape_error);
  CHECK(largest < 10000);
}

TEST_CASE("a thread frees its scratch when it ends") {
  const long live = allocations - releases;
  sc::index_t held = 0;
  std::thread([&] {
    const sc::detail::scratch_scope scope;
    sc::detail::scratch_array<char>(100);
    held = sc::scratch_bytes();
  }).join();
  const long leaked = allocations - releases - live;
  CHECK(held > 0);
  CHECK(leaked == 0);
}
