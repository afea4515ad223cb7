// Tables, where both operands are stretched.
#include "support/lanes.hpp"

using namespace reference;

namespace {

/// Points (batch, n, 1, depth) and (batch, 1, m, depth), or the other way round, in random layouts.
template <class T>
struct points {
  explicit points(int seed) : random(seed), shapes(choose(random, seed)), a(random, shapes[0]), b(random, shapes[1]) {}

  static std::vector<indices> choose(generator& random, int seed) {
    const std::vector<indices> sizes = {{1, 9, 33, 7},   {1, 37, 67, 3}, {3, 11, 35, 5}, {1, 3, 17, 300}, {1, 1, 40, 9},
                                        {1, 261, 19, 2}, {1, 5, 131, 1}, {2, 41, 2, 17}, {1, 2, 17, 1030}};
    const indices& size = sizes[static_cast<std::size_t>(seed / 2) % sizes.size()];
    std::vector<indices> both = {{size[0], size[1], 1, size[3]}, {random.one_in(3) ? 1 : size[0], 1, size[2], size[3]}};
    if (seed % 2 == 1) std::swap(both[0], both[1]);
    return both;
  }

  template <class R, class F>
  array<R> expected(double (*combine)(const lane&), F f) const {
    return reduce<R>(reference::map([&](double x, double y) { return f(x, y); }, a.values, b.values), {-1}, false,
                     combine);
  }

  generator random;
  std::vector<indices> shapes;
  operand<T> a;
  operand<T> b;
};

double squared(double x, double y) { return (x - y) * (x - y); }
double apart(double x, double y) { return std::abs(x - y); }

}  // namespace

TEST_CASE("L2, L1 and Linf tables agree with the reference") {
  const int seed = GENERATE(range(0, 36));
  INFO("seed " << seed);
  const points<float> p(seed);
  const auto gap = p.a.view - p.b.view;
  CHECK(difference(sc::sum<-1>(sc::square(gap)), p.expected<float>(sum_of, squared)) == "");
  CHECK(difference(sc::sum<-1>(sc::abs(gap)), p.expected<float>(sum_of, apart)) == "");
  CHECK(difference(sc::max<-1>(sc::abs(gap)), p.expected<float>(max_of, apart)) == "");
}

TEST_CASE("the operands of a table may be converted and scaled lazily") {
  const int seed = GENERATE(range(0, 18));
  INFO("seed " << seed);
  const points<std::uint8_t> p(seed);
  const auto a = sc::astype<float>(p.a.view);
  const auto b = sc::astype<float>(p.b.view);
  CHECK(difference(sc::sum<-1>(sc::square(a - b)), p.expected<float>(sum_of, squared)) == "");
  const auto halved = p.expected<float>(sum_of, [](double x, double y) { return squared(x / 2, y / 2); });
  CHECK(difference(sc::sum<-1>(sc::square(a / 2 - b / 2)), halved) == "");
  // Each operand on both sides, and a division that cannot be hoisted.
  const auto canberra = p.expected<float>(sum_of, [](double x, double y) { return apart(x, y) / (x + y + 1); });
  CHECK(difference(sc::sum<-1>(sc::abs(a - b) / (a + b + 1)), canberra, 1e-5) == "");
}

TEST_CASE("a table may be weighted, and reduced over more axes") {
  const int seed = GENERATE(range(0, 18));
  INFO("seed " << seed);
  points<int> p(seed);
  const operand<int> w(p.random, {p.shapes[0][3]});
  const auto terms =
      reference::map([](int x, int y, int weight) { return x * y * weight; }, p.a.values, p.b.values, w.values);
  const auto product = p.a.view * p.b.view * w.view;
  for (const indices& axes : {indices{3}, indices{0, 3}, indices{1, 3}})
    CHECK(difference(sc::sum(product, sc::axes(axes)), reduce<std::int64_t>(terms, axes, false, sum_of)) == "");
}

TEST_CASE("distances do not cancel, and a NaN stays in its own row") {
  sc::tensor<double, sc::shape<sc::dyn, 2>> a(sc::shape<sc::dyn, 2>{11});
  sc::tensor<double, sc::shape<sc::dyn, 2>> b(sc::shape<sc::dyn, 2>{37});
  a = 1e8;
  b = 1e8;
  for (index_t j = 0; j < 37; ++j) b(j, 0) += 1;
  a(10, 1) = reference::nan;
  array<double> expected({11, 37});
  for (std::size_t i = 0; i < expected.values.size(); ++i) expected.values[i] = i < 370 ? 1 : reference::nan;
  const auto gap = sc::unsqueeze<1>(a) - b;
  CHECK(difference(sc::vector_norm<-1>(gap), expected) == "");
  CHECK(difference(sc::l1_norm<-1>(gap), expected) == "");
  CHECK(difference(sc::max_norm<-1>(gap), expected) == "");
}
