// Static and mixed shapes, which may be unrolled or evaluated at compile time.
#include "support/lanes.hpp"

using reference::check_values;
using sc::dyn;
using sc::keepdims;
using sc::shape;
using sc::tensor;
using std::int64_t;

namespace {

constexpr tensor<int, shape<2, 3>> whole{{1, 2, 3}, {4, 8, 0}};
static_assert(sc::sum(whole).item() == 18);
static_assert(sc::eval(sc::sum<0>(whole))(1) == 10);
static_assert(sc::prod<1>(whole)(0) == 6);
static_assert(sc::mean<1>(whole)(1) == 4);
static_assert(sc::var<0>(whole, sc::ddof(1))(1) == 18);
static_assert(sc::min(whole).item() == 0 && sc::max<0>(whole, keepdims)(0, 2) == 3);
static_assert(sc::any_of(whole).item() && !sc::all_of(whole).item() && sc::count_nonzero(whole).item() == 5);
static_assert(sc::argmax(whole).item() == 4 && sc::argmin<1>(whole)(1) == 2);
static_assert(sc::eval(whole - sc::min<1>(whole, keepdims))(0, 2) == 2);
static_assert(sc::sum_to<shape<2, 1>>(whole)(1, 0) == 12);

}  // namespace

TEST_CASE("tiny static reductions give the same values, and take no scratch") {
  tensor<float, shape<2, 3>> x{{1, 2, 3}, {4, 6, 8}};
  sc::release_scratch();
  check_values<float>(sc::sum(x), {24});
  check_values<float>(sc::prod<0>(x), {4, 12, 24});
  check_values<float>(sc::stddev<1>(x, sc::ddof(1)), {1, 2});
  check_values<float>(sc::max<1>(-x), {-1, -4});
  check_values<bool>(sc::all_of<0>(x > 1), {false, true, true});
  check_values<int64_t>(sc::argmax(x, keepdims), {5});
  check_values<float>(sc::sum<0>(sc::transpose(x * 2)), {12, 36});
  x = x - sc::mean<1>(x, keepdims);
  check_values<float>(x, {-1, 0, 1, -2, 0, 2});
  CHECK(sc::scratch_bytes() == 0);
}

TEST_CASE("tiny static reductions keep NaN") {
  tensor<float, shape<5>> x{1, 2, 3, 4, 5};
  const int at = GENERATE(range(0, 5));
  x(at) = reference::nan;
  CHECK(std::isnan(sc::min(x).item()));
  CHECK(sc::argmax(x).item() == at);
}

TEST_CASE("static shapes may be empty") {
  const tensor<float, shape<0, 3>> x;
  check_values<float>(sc::sum<0>(x), {0, 0, 0});
  check_values<float>(sc::sum<0>(sc::cumsum<1>(x)), {0, 0, 0});
  check_values<float>(sc::mean<1>(x), {});
}

TEMPLATE_TEST_CASE("larger static and mixed shapes agree with the reference", "", (shape<5, 7, 33>),
                   (shape<dyn, 7, 33>)) {
  tensor<float, TestType> x(TestType{5, 7, 33});
  reference::generator(1).fill(x);
  const auto values = reference::read(x);
  const auto expected = [&](const reference::indices& axes, bool keep, auto f) {
    return reference::reduce<float>(values, axes, keep, f);
  };
  CHECK(difference(sc::sum<0, -1>(x, keepdims), expected({0, 2}, true, reference::sum_of)) == "");
  CHECK(difference(sc::max(x, 1), expected({1}, false, reference::max_of)) == "");
  CHECK(difference(sc::sum_to<shape<1, 33>>(x), reference::reduce<float>(expected({0}, false, reference::sum_of), {0},
                                                                         true, reference::sum_of)) == "");
  CHECK(sc::sum<1>(x)(4, 32) == expected({1}, false, reference::sum_of)[{4, 32}]);
}

TEST_CASE("a reduction owns a temporary operand, however big") {
  const auto total = sc::sum(tensor<float, shape<1200, 1200, 2>>() + tensor<float, shape<2>>{1, 2});
  CHECK(total.item() == 4320000);
}
