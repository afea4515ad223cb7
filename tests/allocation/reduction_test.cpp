#include <shapecast/shapecast.hpp>

#include "allocation/counter.hpp"
#include "support/reference.hpp"

using sc::any_shape;
using sc::tensor;

TEST_CASE("reductions, searches, sorts and lets allocate nothing once warm") {
  const any_shape full = GENERATE(any_shape{2, 2}, any_shape{10000, 3}, any_shape{150, 150});
  const int axis = GENERATE(0, 1);
  tensor<float> x(full);
  tensor<float> reduced;
  tensor<float> same;
  tensor<std::int64_t> positions;
  sc::release_scratch();
  CHECK(count_warm([&] { reduced = sc::var(x, axis); }) == 0);
  CHECK(count_warm([&] { x = x - sc::mean(x, axis, sc::keepdims); }) == 0);
  CHECK(count_warm([&] { same = sc::softmax(x, axis); }) == 0);
  CHECK(count_warm([&] { positions = sc::argmax(x, axis); }) == 0);
  CHECK(count_warm([&] { positions = sc::argsort(x, axis); }) == 0);
  CHECK(count_warm([&] { sc::top_k(x, 2, axis); }) <= 2);  // its two results
}

TEST_CASE("a table allocates nothing once warm") {
  const tensor<float> a(any_shape{70, 1, 40});
  const tensor<float> b(any_shape{90, 40});
  tensor<float> table;
  sc::release_scratch();
  CHECK(count_warm([&] { table = sc::sum<-1>(sc::square(a - b)); }) == 0);
}
