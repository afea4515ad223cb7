// Positions beyond 2^31, where an index that was held in an int would wrap.
#include <sys/mman.h>

#include <cstdint>
#include <shapecast/shapecast.hpp>

#include "support/catch.hpp"

namespace sc = shapecast;
using sc::dyn;
using sc::index_t;
using sc::shape;

namespace {

constexpr index_t beyond = (index_t{1} << 31) + 77;
constexpr index_t columns = 1 << 16, rows = (1 << 15) + 1, total = rows * columns;

/// Zeros, which take memory only in the pages that are written.
template <class T>
class zero_pages {
 public:
  explicit zero_pages(index_t count)
      : bytes_(static_cast<std::size_t>(count) * sizeof(T)),
        block_(mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
    REQUIRE(block_ != MAP_FAILED);
#ifdef MADV_HUGEPAGE
    madvise(block_, bytes_, MADV_HUGEPAGE);  // far fewer faults
#endif
  }
  zero_pages(const zero_pages&) = delete;
  zero_pages& operator=(const zero_pages&) = delete;
  ~zero_pages() { munmap(block_, bytes_); }

  T* data() const { return static_cast<T*>(block_); }

 private:
  std::size_t bytes_;
  void* block_;
};

}  // namespace

// It takes 2 GB, and the system takes seconds to supply them.
TEST_CASE("an element-wise result of more than 2^31 elements", "[.][long]") {
  const zero_pages<std::uint8_t> pages(total);
  const auto x = sc::view(pages.data(), shape<dyn>{total});
  x(beyond) = 9;
  const sc::tensor y = x + 1;
  REQUIRE(y.size() == total);
  CHECK((y(0) == 1 && y(beyond - 1) == 1 && y(beyond) == 10 && y(total - 1) == 1));
  CHECK(y.at(beyond - total) == 10);
}

TEST_CASE("views, arithmetic, reductions, searches and gathers reach beyond 2^31") {
  const zero_pages<std::uint8_t> pages(total);
  const auto flat = sc::view(pages.data(), shape<dyn>{total});
  const auto grid = sc::reshape(flat, shape<dyn, dyn>{rows, columns});
  flat(5) = 3;
  flat(beyond) = 9;

  CHECK(sc::transpose(grid)(77, rows - 1) == 9);
  CHECK(sc::flip(flat)(total - 1 - 5) == 3);
  CHECK(sc::flip(flat).begin()[total - 1 - 5] == 3);
  CHECK(sc::eval(sc::slice(grid, sc::all, 77))(rows - 1) == 9);
  CHECK(sc::eval(sc::slice(flat, sc::range(5, sc::none, beyond - 5)))(1) == 9);

  CHECK(sc::max(flat + 1).item() == 10);
  CHECK(sc::eval(sc::max<0>(grid))(77) == 9);
  CHECK(sc::argmax(flat).item() == beyond);
  const sc::tensor taken = sc::take<0>(flat, sc::tensor<std::int64_t, shape<dyn>>{beyond, 5 - total});
  CHECK((taken(0) == 9 && taken(1) == 3));

  const sc::tensor last = sc::slice(sc::arange<std::int64_t>(total), sc::range(beyond - 200, beyond));
  CHECK((last(0) == beyond - 200 && last(199) == beyond - 1));

  sc::slice(grid, sc::range(0, sc::none, rows - 1)) += 1;
  CHECK((flat(5) == 4 && flat(columns) == 0 && flat(beyond) == 10 && flat(total - 1) == 1));
}

TEST_CASE("a mean counts more than 2^31 elements") {
  const sc::tensor<float, shape<dyn>> row = sc::full(shape<dyn>{1024}, 0.5f);
  CHECK(sc::mean(sc::broadcast_to(row, shape<dyn, dyn>{total / 1024, 1024})).item() == 0.5f);
}

TEST_CASE("a product reads operands whose elements are more than 2^31 apart") {
  constexpr index_t side = 40, step = beyond / (side - 1) + 1;
  const zero_pages<float> pages(side * step);
  const auto wide = sc::view(pages.data(), shape<dyn, dyn>{side, side}, {step, 1});
  wide(side - 1, 2) = 3;
  wide(2, side - 1) = 5;
  const sc::tensor squared = sc::matmul(wide, wide);
  CHECK((squared(side - 1, side - 1) == 15 && squared(2, 2) == 15 && squared(0, 0) == 0));
}

TEST_CASE("a product sums more than 2^31 terms") {
  const zero_pages<float> pages(total);
  const auto x = sc::view(pages.data(), shape<dyn, dyn>{1, total}, {total, 1});
  x(0, 5) = 2;
  x(0, beyond) = 3;
  CHECK(sc::eval(sc::matmul(x, sc::transpose(x)))(0, 0) == 13);
}
