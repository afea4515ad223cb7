#include <shapecast/shapecast.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>
#include <vector>

#include "half/formats.hpp"
#include "support/catch.hpp"

namespace sc = shapecast;
using namespace formats;
using sc::bfloat16;
using sc::float16;
using sc::index_t;
using sc::tensor;

namespace {

template <class T>
tensor<T> noise(std::initializer_list<index_t> shape, unsigned seed) {
  std::mt19937 random(seed);
  tensor<T> made{sc::any_shape(std::vector(shape))};
  for (T& x : made) x = static_cast<T>(std::uniform_int_distribution<int>(-255, 255)(random) / 64.0);
  return made;
}

template <class T, class... E>
constexpr bool holds(const E&... /*e*/) {
  return (std::is_same_v<sc::value_of<E>, T> && ...);
}

template <class T>
concept has_bits = requires(const tensor<T>& x) {
  (x & x);
};
static_assert(!has_bits<float16> && has_bits<int>);

TEST_CASE("results keep the 16-bit type") {
  const tensor<bfloat16, sc::shape<2, 2>> x{{1, 2}, {3, 4}};
  CHECK(holds<bfloat16>(x / 3, -x, x % 2.5, sc::pow(x, 2), sc::exp(x), sc::atan2(x, x), sc::gelu(x), sc::clip(x, 0, 1),
                        sc::where(x > 1, x, 0), sc::max(x), sc::vector_norm(x), sc::cumprod(x), sc::matmul(x, x)));
  CHECK(holds<float>(x + sc::astype<float16>(x), sc::matmul(x, sc::astype<float>(x))));
  CHECK(holds<bool>(x == 1, sc::isnan(x), !x, sc::any_of(x)));
  CHECK(holds<std::int64_t>(sc::argmax(x), sc::argsort(x), sc::count_nonzero(x)));
}

TEST_CASE("a formula rounds once, whatever the length and layout") {
  for (const index_t n : {1, 3, 8, 31, 100, 1025}) {
    const auto x = noise<bfloat16>({n, 5}, 1), y = noise<bfloat16>({5, n}, 2), bias = noise<bfloat16>({n}, 3);
    const tensor<bfloat16> got = sc::relu(sc::swapaxes(x * 0.75, 0, 1) * y + bias);
    std::vector<bfloat16> expected;
    for (index_t i = 0; i < 5 * n; ++i)
      expected.emplace_back(std::max(x.data()[i % n * 5 + i / n] * 0.75 * y.data()[i] + bias.data()[i % n], 0.0));
    CHECK(same_elements(got, expected));
  }
}

TEST_CASE("casts and tests see the rounded values") {
  const tensor<float16, sc::shape<4>> x{2048, 60000, 0.1, 1};
  CHECK(((x + 1) - x)(0) == 1);
  CHECK((sc::astype<float16>(x + 1) - x)(0) == 0);
  CHECK(sc::astype<float>(x + 1)(0) == 2048);
  CHECK((x + 1 == x)(0));
  CHECK((x * 2 / 2)(1) == 60000);
  CHECK(sc::isinf(x * 2)(1));
  CHECK((x == 0.1)(2));
  CHECK((x * 1e-9 * 1e9)(3) == 1);
  CHECK(sc::where(x > 0, x + 1, 0)(0) - 2048 == 0);
  CHECK((sc::where(x > 0, x + 1, 0) - 2048)(0) == 1);
}

TEST_CASE("static shapes take 16-bit floats, at compile time too") {
  using grid = tensor<float16, sc::shape<4, 2>>;
  constexpr tensor<float16, sc::shape<2>> pair{0.5, -1};
  constexpr grid ramp{{0, 1}, {2, 3}, {4, 5}, {6, 7}};
  constexpr grid early = ramp * pair;
  static_assert(early(3, 0) == 3);
  grid late = ramp;
  late *= pair;
  CHECK(same_elements(late, early));
}

TEST_CASE("sums and scans accumulate in float") {
  const tensor<float16> ones = sc::ones<float16>(sc::any_shape{70000});
  CHECK(sc::mean(ones).item() == 1);
  CHECK((sc::sum(ones) / 10).item() == 7000);
  const tensor<float16> running = sc::cumsum<0>(ones);
  CHECK(running(4095) == 4096);
  const tensor<bfloat16, sc::shape<4>> x{256, 258, 260, 262};
  CHECK(sc::var(x).item() == 5);
}

TEST_CASE("16-bit floats sort with NaN last") {
  const tensor<float16, sc::shape<sc::dyn>> x{2, NAN, -3, 0.5};
  CHECK(same_elements(tensor<float16>(sc::sort(x)), std::vector<double>{-3, 0.5, 2, NAN}));
  CHECK(same_elements(sc::top_k<0>(x, 2, sc::smallest).values, std::vector<double>{-3, 0.5}));
}

TEST_CASE("softmax and rms_norm round only their results") {
  const tensor<float16, sc::shape<sc::dyn>> x{300, 301, 302};  // the squares overflow
  const tensor<float16> shares = sc::softmax<-1>(x), normed = sc::rms_norm(x, 2);
  for (int i = 0; i < 3; ++i) {
    CHECK(shares(i) == float16(std::exp(i) / (1 + std::exp(1) + std::exp(2))));
    CHECK(normed(i) == float16(2 * (300 + i) / std::sqrt(301 * 301 + 2.0 / 3)));
  }
}

TEST_CASE("generators give 16-bit floats") {
  CHECK(sc::arange<bfloat16>(0, 1000, 0.1)(7777) == bfloat16(777.7));
  CHECK(sc::linspace<float16>(0, 1, 4)(1) == float16(1.0 / 3));
  CHECK(sc::eye<float16>(3)(1, 1) == 1);
  const sc::shape<2000> many;
  CHECK(sc::random_normal<float16>(many, 5)(9) == float16(sc::random_normal(many, 5)(9)));
  const auto draws = sc::random_uniform<bfloat16>(many, 5, -1, 1);
  const auto exact = sc::random_uniform<float>(many, 5, -1, 1);
  int wrong = 0;
  for (int i = 0; i < 2000; ++i) wrong += draws(i) > exact(i) || draws(i) < exact(i) - 0x1p-8f ? 1 : 0;
  CHECK(wrong == 0);
}

TEST_CASE("products read 16-bit weights in any layout") {
  using weights = sc::strided_view<const bfloat16, sc::shape<sc::dyn, sc::dyn>>;
  const index_t rows = GENERATE(1, 3, 20), depth = GENERATE(0, 5, 300), columns = GENERATE(1, 2, 75);
  const auto x = noise<float>({rows, depth}, 1);
  const auto stored = noise<bfloat16>({2 * depth * columns}, 2);
  const index_t layouts[][2] = {{columns, 1}, {1, depth}, {2 * columns, 2}};
  for (const auto& steps : layouts) {
    const weights w(stored.data(), {depth, columns}, {steps[0], steps[1]});
    std::vector<double> expected;  // a float holds these sums exactly
    for (index_t i = 0; i < rows * columns; ++i) {
      double& sum = expected.emplace_back();
      for (index_t k = 0; k < depth; ++k) sum += x(i / columns, k) * w(k, i % columns);
    }
    const auto agrees = [&](const tensor<float>& got) {
      return std::equal(got.begin(), got.end(), expected.begin(), expected.end());
    };
    CHECK(agrees(sc::matmul(x, w)));
    CHECK(agrees(sc::einsum("kj,ik->ij", w, x)));
  }
}

TEST_CASE("a product widens its weights in its own kernel, not in a copy") {
  const tensor<bfloat16> w(sc::any_shape{64, 64});
  const tensor<float> x(sc::any_shape{64});
  CHECK_THAT(sc::explain(sc::matmul(x, w)), ContainsSubstring("matrix product") && !ContainsSubstring("element-wise"));
}

TEST_CASE("a product of 16-bit floats sums in float") {
  const tensor<float16, sc::shape<3>> x{2048, 1, 1}, ones{1, 1, 1};
  CHECK(sc::dot(x, ones).item() == 2050);
}

}  // namespace
