#include <shapecast/shapecast.hpp>

#include "products/naive.hpp"

using namespace reference;
using sc::any_shape;
using sc::dims;
using sc::dyn;
using sc::shape;
using sc::tensor;

namespace {

struct batch : sc::axis<> {};
struct token : sc::axis<> {};
struct feature : sc::axis<3> {};
struct hidden : sc::axis<2> {};

template <class S>
using floats = const tensor<float, S>&;
template <class E, class S>
constexpr bool has_shape = std::is_same_v<sc::shape_of<E>, S>;
template <class S>
floats<S> of();

template <class A, class B>
concept has_tensordot = requires {
  sc::tensordot(of<A>(), of<B>());
};
template <class A, class B>
concept has_contraction = requires {
  sc::contract<feature>(of<A>(), of<B>());
};
template <class... S>
concept has_linear = requires {
  sc::linear(of<S>()...);
};

static_assert(has_shape<decltype(sc::dot(of<shape<2, 3, 4>>(), of<shape<5, 4, 6>>())), shape<2, 3, 5, 6>>);
static_assert(has_shape<decltype(sc::outer(of<dims<token>>(), of<shape<2, 3>>())), dims<token, sc::dim<6>>>);
static_assert(has_shape<decltype(sc::tensordot(of<shape<dyn, 3, 4>>(), of<shape<3, dyn, 5>>())), shape<dyn, 5>>);
static_assert(
    has_shape<decltype(sc::linear(of<dims<token, feature>>(), of<dims<hidden, feature>>())), dims<token, hidden>>);
static_assert(!has_tensordot<shape<3, 4>, shape<3, 1>> && !has_tensordot<shape<3>, shape<3, 1>>);
static_assert(!has_tensordot<dims<batch, token>, dims<token, batch>>);
static_assert(!has_contraction<dims<token, feature>, shape<3>> && !has_contraction<any_shape, dims<feature>>);
static_assert(!has_contraction<dims<feature>, dims<sc::sized<feature, 1>>>);
static_assert(!has_linear<shape<4, 3>, shape<3, 2>> && !has_linear<shape<4, 3>, shape<1, 2, 3>>);
static_assert(has_linear<shape<3>, shape<2, 3>, shape<2>> && !has_linear<shape<3>, shape<2, 3>, shape<2, 1>>);

constexpr tensor<int, shape<2, 2>> two{{1, 2}, {3, 4}};
static_assert(sc::trace(two).item() == 5 && sc::tensordot(two, two).item() == 30);
static_assert(sc::eval(sc::outer(two, two))(1, 2) == 6);

array<float> tensordot(const array<float>& a, const array<float>& b, const indices& a_axes, const indices& b_axes) {
  const auto rest = [](const indices& all, const indices& dropped, indices made) {
    for (index_t axis = 0; axis < std::ssize(all); ++axis) {
      if (std::count(dropped.begin(), dropped.end(), axis) == 0) made.push_back(all.data()[axis]);
    }
    return made;
  };
  array<float> c(rest(b.shape, b_axes, rest(a.shape, a_axes, {})));
  for_each_index(a.shape, [&](const indices& i) {
    for_each_index(b.shape, [&](const indices& j) {
      for (std::size_t k = 0; k < a_axes.size(); ++k) {
        if (i.data()[a_axes[k]] != j.data()[b_axes[k]]) return;
      }
      c[rest(j, b_axes, rest(i, a_axes, {}))] += a[i] * b[j];
    });
  });
  return c;
}

}  // namespace

TEST_CASE("tensordot sums over any pairs of axes") {
  for (int seed = 0; seed < 200; ++seed) {
    generator random(seed);
    const indices a_shape = random.shape(4, 120);
    indices b_shape = random.shape(3, 20);
    indices a_axes = random.permutation(a_shape.size());
    indices b_axes = random.permutation(b_shape.size());
    a_axes.resize(static_cast<std::size_t>(random.between(0, std::min(std::ssize(a_axes), std::ssize(b_axes)))));
    b_axes.resize(a_axes.size());
    for (std::size_t k = 0; k < a_axes.size(); ++k) b_shape.data()[b_axes[k]] = a_shape.data()[a_axes[k]];
    sample<float> a(random, a_shape);
    sample<float> b(random, b_shape);
    INFO("seed " << seed);
    CHECK(difference(sc::tensordot(a.view(), b.view(), sc::axes(a_axes), sc::axes(b_axes)),
                     tensordot(a.values, b.values, a_axes, b_axes)) == "");
  }
}

TEST_CASE("dot, outer and tensordot choose NumPy's axes") {
  generator random(1);
  const auto make = [&](const indices& extents) { return random_tensor<float>(random, any_shape(extents)); };
  const auto a = make({2, 3, 4});
  const auto b = make({3, 4, 5});
  const auto row = make({4});
  const auto scalar = make({});
  CHECK(difference(sc::dot(a, b), tensordot(read(a), read(b), {2}, {1})) == "");
  CHECK(difference(sc::dot(a, row), tensordot(read(a), read(row), {2}, {0})) == "");
  CHECK(difference(sc::dot(scalar, b), tensordot(read(scalar), read(b), {}, {})) == "");
  CHECK(difference(sc::tensordot<2>(a, b), tensordot(read(a), read(b), {1, 2}, {0, 1})) == "");
  CHECK(difference(sc::outer(row, a), tensordot(read(row), read(sc::flatten(a)), {}, {})) == "");
  check_values<int>(sc::dot(two, 2), {2, 4, 6, 8});

  CHECK_THROWS_WITH(sc::dot(b, a), ContainsSubstring("(3, 4, 5) with (2, 3, 4)"));
  CHECK_THROWS_AS(sc::tensordot<2>(a, row), sc::shape_error);
  CHECK_THROWS_AS(sc::tensordot(a, b, {1, 2}, {0}), sc::shape_error);
  CHECK_THROWS_AS(sc::tensordot(a, b, {1, 1}, {0, 0}), sc::shape_error);
  CHECK_THROWS_AS(sc::tensordot(a, b, {3}, {0}), sc::shape_error);
}

TEST_CASE("trace sums a diagonal") {
  const tensor<float> x = sc::reshape(sc::arange<float>(12), any_shape{2, 3, 2});
  check_values<float>(sc::trace(x), {8, 10});
  check_values<float>(sc::trace(x, 1), {12, 14});
  check_values<float>(sc::trace(x, -1, -2, -1), {7, 19});
  check_values<float>(sc::trace(x, 3), {0, 0});
  CHECK_THROWS_AS(sc::trace(tensor<float>(any_shape{3})), sc::shape_error);
}

TEST_CASE("contract finds axes by name, and shared names are batch axes") {
  generator random(2);
  const auto x = random_tensor<float>(random, dims<batch, token, feature>{4, 9});
  const auto w = random_tensor<float>(random, dims<feature, hidden, batch>{4});
  const auto y = sc::contract<feature>(x, w);
  static_assert(has_shape<decltype(y), dims<batch, token, hidden>>);
  CHECK(difference(y, matmul(read(x), read(sc::permute<batch, feature, hidden>(w)))) == "");
  CHECK(difference(sc::contract<feature, batch>(x, w), tensordot(read(x), read(w), {0, 2}, {2, 0})) == "");
  const auto single = random_tensor<float>(random, dims<feature, hidden, batch>{1});
  CHECK_THROWS_AS(sc::contract<feature>(x, single), sc::shape_error);
}

TEST_CASE("a dense layer on a batch equals the same row by row") {
  generator random(3);
  const auto x = random_tensor<float>(random, any_shape{32, 78});
  const auto w = random_tensor<float>(random, any_shape{25, 78});
  const auto b = random_tensor<float>(random, any_shape{25});
  const tensor<float> y = sc::linear(x, w, b);
  CHECK(difference(y, map(std::plus<>{}, tensordot(read(x), read(w), {1}, {1}), read(b))) == "");
  for (index_t i = 0; i < 32; ++i)
    CHECK(difference(sc::matmul(sc::slice(x, i), sc::transpose(w)) + b, read(sc::slice(y, i))) == "");

  CHECK_THROWS_AS(sc::linear(y, w), sc::shape_error);
  CHECK_THROWS_AS(sc::linear(y, b), sc::shape_error);
  CHECK_THROWS_AS(sc::linear(x, w, tensor<float>(any_shape{2, 1, 25})), sc::shape_error);
}
