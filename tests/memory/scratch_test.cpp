#include <memory_resource>

#include "support/reference.hpp"

using sc::detail::scratch_array;
using sc::detail::scratch_scope;

namespace {

struct counting_resource {
  void* allocate(std::size_t bytes, std::size_t alignment) {
    if (fails) throw std::bad_alloc();
    ++calls;
    live += bytes;
    return std::pmr::new_delete_resource()->allocate(bytes, alignment);
  }
  void deallocate(void* block, std::size_t bytes, std::size_t alignment) {
    live -= bytes;
    std::pmr::new_delete_resource()->deallocate(block, bytes, alignment);
  }

  counting_resource() { sc::set_scratch_resource(*this); }
  counting_resource(const counting_resource&) = delete;
  counting_resource& operator=(const counting_resource&) = delete;
  ~counting_resource() { sc::reset_scratch_resource(); }

  int calls = 0;
  std::size_t live = 0;
  bool fails = false;
};

}  // namespace

TEST_CASE("scratch blocks are aligned and disjoint") {
  const scratch_scope scope;
  const std::size_t sizes[] = {1, 63, 65, 70000, 5, 300000, 65536};
  std::vector<char*> blocks;
  for (const std::size_t size : sizes) {
    char* block = scratch_array<char>(static_cast<sc::index_t>(size));
    CHECK(reinterpret_cast<std::uintptr_t>(block) % 64 == 0);
    std::memset(block, static_cast<int>(blocks.size()), size);
    blocks.push_back(block);
  }
  for (std::size_t i = 0; i < blocks.size(); ++i)
    CHECK(std::string(blocks[i], sizes[i]).find_first_not_of(static_cast<char>(i)) == std::string::npos);
}

TEST_CASE("a scope gives back its own scratch only") {
  const scratch_scope outer;
  int* kept = scratch_array<int>(1);
  *kept = 7;
  const auto borrow = [] {
    const scratch_scope inner;
    return static_cast<void*>(scratch_array<int>(100000));
  };
  CHECK(borrow() == borrow());
  sc::release_scratch();
  CHECK(*kept == 7);
  CHECK(sc::scratch_bytes() > 0);
}

TEST_CASE("scratch comes from the user's resource, once, and goes back to it") {
  STATIC_REQUIRE(sc::memory_resource<std::pmr::memory_resource>);
  counting_resource resource;
  const auto work = [] {
    const scratch_scope scope;
    for (const sc::index_t size : {100, 200000, 70000, 900000, 100}) scratch_array<char>(size);
  };
  work();
  const int cold = resource.calls;
  CHECK(cold > 0);
  CHECK(sc::scratch_bytes() >= 1170200);
  work();
  CHECK(resource.calls == cold);
  sc::release_scratch();
  CHECK(resource.live == 0);
  CHECK(sc::scratch_bytes() == 0);
}

TEST_CASE("running out of scratch leaves the destination unchanged") {
  counting_resource resource;
  std::vector<int> values(5001);
  values[0] = 1;
  const std::vector<int> before = values;
  const auto shift = [&] {
    sc::assign(sc::view(values.data() + 1, sc::any_shape{5000}), sc::view(values.data(), sc::any_shape{5000}));
  };
  resource.fails = true;
  CHECK_THROWS_AS(shift(), std::bad_alloc);
  CHECK(values == before);
  resource.fails = false;
  shift();
  CHECK((values[1] == 1 && values[2] == 0));
}

TEST_CASE("scratch refuses what it cannot do") {
  const scratch_scope scope;
  CHECK_THROWS_AS(scratch_array<double>(PTRDIFF_MAX / 4), std::length_error);
  scratch_array<char>(1);
  CHECK_THROWS_AS(sc::reset_scratch_resource(), std::logic_error);
}
