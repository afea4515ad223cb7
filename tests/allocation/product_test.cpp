#include <shapecast/shapecast.hpp>

#include "allocation/counter.hpp"
#include "support/reference.hpp"

TEST_CASE("a small static product allocates nothing, even when cold") {
  sc::tensor<float, sc::shape<4, 4>> a;
  sc::tensor<float, sc::shape<4>> x;
  sc::release_scratch();
  CHECK(count([&] { a = sc::matmul(a, a); }) == 0);
  CHECK(count([&] { x = sc::matmul(sc::transpose(a), x) + x; }) == 0);
  CHECK(sc::scratch_bytes() == 0);
}

TEST_CASE("a product allocates nothing once warm") {
  sc::tensor<float> a(sc::any_shape{2, 90, 90});
  sc::release_scratch();
  CHECK(count_warm([&] { a = sc::matmul(a, a); }) == 0);
}
