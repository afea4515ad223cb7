#include <shapecast/shapecast.hpp>

#include "support/lanes.hpp"

using namespace reference;
using sc::dyn;
using sc::shape;
using sc::tensor;

namespace {

double mean_square(const lane& x) {
  return std::inner_product(x.begin(), x.end(), x.begin(), 0.0) / static_cast<double>(x.size());
}

using mixed = tensor<float, shape<dyn, 2>>;
using pair = tensor<float, shape<2>>;
static_assert(is_a<decltype(sc::rms_norm(mixed(), pair(), 1e-6)), float, shape<dyn, 2>>);
static_assert(is_a<decltype(sc::layer_norm(mixed(), 1, 0)), float, shape<dyn, 2>>);
static_assert(is_a<decltype(sc::rms_norm(tensor<int, shape<2>>(), 1)), double, shape<2>>);
static_assert(is_a<decltype(sc::cosine_similarity(pair(), pair())), float, shape<>>);
static_assert(is_a<decltype(sc::cosine_similarity<0>(tensor<float, shape<3, 1>>(), tensor<float, shape<3, 1>>())),
                   float, shape<1>>);

template <class Weight>
concept scales_mixed = requires(const mixed& x, const Weight& w) {
  sc::rms_norm(x, w);
};
static_assert(scales_mixed<pair> && !scales_mixed<tensor<float, shape<3>>>);

template <class T>
concept has_cosine = requires(const tensor<T>& x) {
  sc::cosine_similarity(x, x);
};
static_assert(has_cosine<int> && !has_cosine<std::complex<float>>);

}  // namespace

TEST_CASE("rms_norm and layer_norm agree with their formulas, with eps under the root") {
  const int seed = GENERATE(range(0, 60));
  generator random(seed);
  const operand<float> x(random, shape_for(random, seed, 1));
  const operand<float> weight(random, {x.values.shape.back()});
  const operand<float> bias(random, {x.values.shape.back()});
  INFO("seed " << seed << ", shape " << text_of(x.values.shape));
  const auto rms = [](double v, double square, double w) { return static_cast<float>(v / std::sqrt(square + 9) * w); };
  CHECK(difference(sc::rms_norm(x.view, weight.view, 9),
                   reference::map(rms, x.values, reduce<double>(x.values, {-1}, true, mean_square), weight.values),
                   1e-6) == "");
  const auto layer = [](double v, double mean, double var, double w, double b) {
    return static_cast<float>((v - mean) / std::sqrt(var + 9) * w + b);
  };
  CHECK(difference(sc::layer_norm(x.view, weight.view, bias.view, 9),
                   reference::map(layer, x.values, reduce<double>(x.values, {-1}, true, mean_of),
                                  reduce<double>(x.values, {-1}, true, var_of), weight.values, bias.values),
                   1e-4) == "");
}

TEST_CASE("norms of zeros, and of values far from zero") {
  check_values<float>(sc::rms_norm(pair{0, 0}, pair{1, 2}), {0, 0});
  check_values<float>(sc::layer_norm(pair{10001, 10003}, 2, 1, 0), {-1, 3});
}

TEST_CASE("parameters may not stretch the operand") {
  const tensor<float> column(sc::any_shape{4, 1});
  const tensor<float> row(sc::any_shape{3});
  CHECK_THROWS_WITH(sc::rms_norm(column, row), ContainsSubstring("weight"));
  CHECK_THROWS_WITH(sc::layer_norm(column, 1, row), ContainsSubstring("bias"));
}

TEST_CASE("the norms read a lazy operand once, a tile at a time") {
  const indices extents = GENERATE(indices{600, 1000}, indices{30, 20000});
  const tensor<float> x = random_floats(extents);
  index_t calls = 0;
  tensor<float> y;
  CHECK(scratch_for([&] { y = sc::layer_norm(sc::map(counter{&calls}, x), 1, 0); }) < x.nbytes() / 4);
  CHECK(std::exchange(calls, 0) == x.size());
  y = sc::rms_norm(sc::map(counter{&calls}, x), 1);
  CHECK(calls == x.size());
}

TEST_CASE("cosine similarity broadcasts the other axes") {
  const tensor<float> a = random_floats({11, 1, 19}, 1);
  const tensor<float> b = random_floats({37, 19}, 2);
  const auto cosine = [](double dot, double aa, double bb) { return static_cast<float>(dot / std::sqrt(aa * bb)); };
  const auto dots = [](const auto& u, const auto& v) {
    return reduce<double>(reference::map(std::multiplies{}, read(u), read(v)), {-1}, false, sum_of);
  };
  const auto expected = reference::map(cosine, dots(a, b), dots(a, a), dots(b, b));
  CHECK(difference(sc::cosine_similarity(a, b), expected, 1e-6) == "");
  CHECK(difference(sc::cosine_similarity(a, b, 2), expected, 1e-6) == "");
  check_values<float>(
      sc::cosine_similarity<0>(tensor<float, shape<2, 2>>{{3, 1}, {4, 0}}, tensor<float, shape<2, 1>>{{-3}, {-4}}),
      {-1, -0.6f}, 1e-6);
}

TEST_CASE("cosine similarity refuses a zero vector, and vectors of different lengths") {
  tensor<float> a = random_floats({3, 4});
  CHECK_THROWS_AS(sc::cosine_similarity(a, random_floats({3, 1})), sc::shape_error);
  CHECK_THROWS_AS(sc::cosine_similarity(a, random_floats({5})), sc::shape_error);
  const tensor<float> b = a;
  for (int j = 0; j < 4; ++j) a(2, j) = 0;
  CHECK_THROWS_WITH(sc::cosine_similarity(a, b), ContainsSubstring("zero vector"));
  CHECK_THROWS_AS(sc::cosine_similarity(b, a), std::invalid_argument);
}
