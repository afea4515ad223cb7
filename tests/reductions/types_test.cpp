// Result shapes and element types, and what is refused.
#include "support/lanes.hpp"

using reference::is_a;
using sc::any_shape;
using sc::dyn;
using sc::keepdims;
using sc::shape;
using sc::tensor;
using std::int64_t;
using std::uint64_t;

namespace {

template <class T, class S = shape<3>>
const tensor<T, S>& of();

#define FIXED of<float, shape<2, 3, 4>>()
#define MIXED of<float, shape<dyn, 3, 4>>()
#define ANY of<float, any_shape>()

#define CHECK_SHAPES(f, T)                                                        \
  static_assert(is_a<decltype(sc::f(FIXED)), T, shape<>>);                        \
  static_assert(is_a<decltype(sc::f<1>(FIXED)), T, shape<2, 4>>);                 \
  static_assert(is_a<decltype(sc::f<-1>(MIXED, keepdims)), T, shape<dyn, 3, 1>>); \
  static_assert(is_a<decltype(sc::f(FIXED, 1)), T, shape<dyn, dyn>>);             \
  static_assert(is_a<decltype(sc::f(MIXED, sc::axes{0})), T, any_shape>);         \
  static_assert(is_a<decltype(sc::f<0>(ANY)), T, any_shape>)

CHECK_SHAPES(sum, float);
CHECK_SHAPES(prod, float);
CHECK_SHAPES(mean, float);
CHECK_SHAPES(var, float);
CHECK_SHAPES(stddev, float);
CHECK_SHAPES(min, float);
CHECK_SHAPES(max, float);
CHECK_SHAPES(any_of, bool);
CHECK_SHAPES(all_of, bool);
CHECK_SHAPES(count_nonzero, int64_t);
CHECK_SHAPES(argmin, int64_t);
CHECK_SHAPES(argmax, int64_t);
CHECK_SHAPES(vector_norm, float);
CHECK_SHAPES(l1_norm, float);
CHECK_SHAPES(max_norm, float);

static_assert(is_a<decltype(sc::sum<0, -1>(MIXED)), float, shape<3>>);
static_assert(is_a<decltype(sc::sum<0, -1>(FIXED, keepdims)), float, shape<1, 3, 1>>);
static_assert(is_a<decltype(sc::sum(MIXED, keepdims)), float, shape<1, 1, 1>>);
static_assert(is_a<decltype(sc::sum(FIXED, sc::axes{0}, keepdims)), float, shape<dyn, dyn, dyn>>);
static_assert(is_a<decltype(sc::var<0>(MIXED, sc::ddof(1), keepdims)), float, shape<1, 3, 4>>);
static_assert(is_a<decltype(sc::cumsum<0>(MIXED)), float, shape<dyn, 3, 4>>);
static_assert(is_a<decltype(sc::cumprod(FIXED)), float, shape<24>>);
static_assert(is_a<decltype(sc::sort(FIXED, 0)), float, shape<2, 3, 4>>);
static_assert(is_a<decltype(sc::argsort(ANY)), int64_t, any_shape>);
static_assert(is_a<decltype(sc::top_k<1>(FIXED, 2).values), float, shape<2, dyn, 4>>);
static_assert(is_a<decltype(sc::top_k<-1, 2>(MIXED, sc::smallest).indices), int64_t, shape<dyn, 3, 2>>);
static_assert(is_a<decltype(sc::sum_to<shape<1, 4>>(MIXED)), float, shape<1, 4>>);
static_assert(is_a<decltype(sc::sum_to(FIXED, any_shape{4})), float, any_shape>);

template <class T, class Sum, class Mean, class Real = Mean>
constexpr bool has_numpy_types() {
  static_assert(is_a<decltype(sc::sum(of<T>())), Sum, shape<>>);
  static_assert(is_a<decltype(sc::prod(of<T>())), Sum, shape<>>);
  static_assert(is_a<decltype(sc::cumsum(of<T>())), Sum, shape<3>>);
  static_assert(is_a<decltype(sc::mean(of<T>())), Mean, shape<>>);
  static_assert(is_a<decltype(sc::stddev(of<T>())), Real, shape<>>);
  static_assert(is_a<decltype(sc::vector_norm(of<T>())), Real, shape<>>);
  if constexpr (std::is_arithmetic_v<T>) static_assert(is_a<decltype(sc::max(of<T>())), T, shape<>>);
  return true;
}
static_assert(has_numpy_types<bool, int64_t, double>());
static_assert(has_numpy_types<std::int8_t, int64_t, double>());
static_assert(has_numpy_types<std::uint8_t, uint64_t, double>());
static_assert(has_numpy_types<std::int32_t, int64_t, double>());
static_assert(has_numpy_types<uint64_t, uint64_t, double>());
static_assert(has_numpy_types<double, double, double>());
static_assert(has_numpy_types<std::complex<float>, std::complex<float>, std::complex<float>, float>());

#define ACCEPTS(call, ...)                     \
  [](auto* p) {                                \
    return requires(decltype(*p) x) { call; }; \
  }(static_cast<__VA_ARGS__*>(nullptr))

using matrix = tensor<float, shape<2, 3>>;
using nothing = tensor<float, shape<0, 3>>;
static_assert(ACCEPTS(sc::sum<-2>(x), matrix) && !ACCEPTS(sc::sum<2>(x), matrix));
static_assert(!ACCEPTS((sc::sum<0, -2>(x)), matrix) && !ACCEPTS(sc::sum<0>(x, 1), matrix));
static_assert(!ACCEPTS(sc::sum(x, sc::ddof(1)), matrix));
static_assert(!ACCEPTS(sc::sum(x, true), matrix), "a bool would be taken for axis 1, not for keepdims");
static_assert(ACCEPTS(sc::max<1>(x), nothing) && !ACCEPTS(sc::max<0>(x), nothing) && !ACCEPTS(sc::argmin(x), nothing));
static_assert(!ACCEPTS((sc::argmax<0, 1>(x)), tensor<float, shape<2, 3, 4>>));
static_assert(ACCEPTS((sc::top_k<1, 3>(x)), matrix) && !ACCEPTS((sc::top_k<1, 4>(x)), matrix));
static_assert(!ACCEPTS(sc::sum_to<shape<2>>(x), matrix));
static_assert(!ACCEPTS(sc::max(x), tensor<std::complex<float>>) && !ACCEPTS(sc::sort(x), tensor<std::complex<float>>));

}  // namespace

TEST_CASE("bad run-time axes are refused when the expression is built") {
  const tensor<float> x(any_shape{2, 3, 4});
  CHECK_THROWS_WITH(sc::sum<3>(x), "axis 3 is out of range for shape (2, 3, 4)");
  CHECK_THROWS_WITH(sc::mean(x, sc::axes{0, -3}), "axis 0 is given twice");
  CHECK_THROWS_AS(sc::var(x, -4), sc::shape_error);
  CHECK_THROWS_AS(sc::argmax(x, sc::axes{0, 1}), sc::shape_error);
  CHECK_THROWS_AS(sc::cumsum(x, 3), sc::shape_error);
  CHECK_THROWS_AS(sc::sort(tensor<float>(any_shape{})), sc::shape_error);
  CHECK_THROWS_AS(sc::sum_to(x, any_shape{2, 4}), sc::shape_error);
  CHECK_THROWS_AS(sc::sum_to(x, any_shape{1, 2, 3, 4}), sc::shape_error);
}

TEST_CASE("the least or greatest of nothing is refused") {
  const tensor<float> x(any_shape{0, 3});
  CHECK_THROWS_WITH(sc::max(x), ContainsSubstring("(0, 3)"));
  CHECK_THROWS_AS(sc::min<0>(x), sc::shape_error);
  CHECK_THROWS_AS(sc::argmax(x), sc::shape_error);
  CHECK_THROWS_AS(sc::argmin<0>(x), sc::shape_error);
  CHECK(sc::max<1>(x).shape() == any_shape{0});
  CHECK(sc::argmax<1>(x).shape() == any_shape{0});
}
