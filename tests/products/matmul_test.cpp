#include <complex>
#include <shapecast/shapecast.hpp>

#include "products/naive.hpp"

using namespace reference;
using sc::any_shape;
using sc::dyn;
using sc::shape;
using sc::tensor;

namespace {

template <class T>
void check_layouts(generator& random, const indices& a_shape, const indices& b_shape) {
  sample<T> a(random, a_shape, true);
  sample<T> b(random, b_shape, true);
  const array<T> expected = matmul(a.values, b.values);
  sample<T> c(random, expected.shape, true);
  INFO(text_of(a_shape) << text_of(a.strides) << " by " << text_of(b_shape) << text_of(b.strides) << " into "
                        << text_of(c.strides));
  sc::assign(c.view(), sc::matmul(a.view(), b.view()));
  CHECK(difference(c.view(), expected) == "");
  CHECK(c.gaps_are_intact());
}

/// Batch axes that broadcast, and now and then a vector.
std::pair<indices, indices> batched_shapes(generator& random) {
  const auto side = [&] { return random.one_in(25) ? 0 : random.pick({1, 2, 3, 5, 9, 17}); };
  const indices batch = random.shape(3, 12);
  const index_t depth = side();
  indices a = random.operand_of(batch);
  indices b = random.operand_of(batch);
  a.insert(a.end(), {side(), depth});
  b.insert(b.end(), {depth, side()});
  if (random.one_in(6)) a = {depth};
  if (random.one_in(6)) b = {depth};
  return {a, b};
}

template <class A, class B>
concept multipliable = requires(const tensor<float, A>& a, const tensor<float, B>& b) {
  sc::matmul(a, b);
};
template <class A, class B>
using product_shape = sc::shape_of<decltype(sc::matmul(tensor<float, A>(), tensor<float, B>()))>;
template <class A, class B, class C>
constexpr bool gives = std::is_same_v<product_shape<A, B>, C>;

struct batch : sc::axis<> {};
struct token : sc::axis<> {};
struct feature : sc::axis<3> {};
struct hidden : sc::axis<3> {};

static_assert(gives<shape<32, 5, 3>, shape<3, 7>, shape<32, 5, 7>>);
static_assert(gives<shape<2, 1, 5, 3>, shape<1, 4, 3, 7>, shape<2, 4, 5, 7>>);
static_assert(gives<shape<3>, shape<3, 7>, shape<7>> && gives<shape<3>, shape<3>, shape<>>);
static_assert(gives<shape<dyn, 3>, shape<dyn, 7>, shape<dyn, 7>> && gives<any_shape, shape<3, 7>, any_shape>);
static_assert(gives<sc::dims<batch, token, feature>, sc::dims<feature, hidden>, sc::dims<batch, token, hidden>>);
static_assert(!multipliable<shape<>, shape<3>> && !multipliable<shape<4, 3>, shape<2, 3>>);
static_assert(!multipliable<shape<4, 1>, shape<3, 2>> && !multipliable<shape<32, 5, 3>, shape<8, 3, 5>>);
static_assert(!multipliable<sc::dims<token, feature>, sc::dims<hidden, feature>>);
static_assert(!multipliable<sc::dims<token, feature>, sc::dims<feature, token>>);

constexpr tensor<float, shape<2, 2>> two{{1, 2}, {3, 4}};
constexpr tensor<int, shape<2>> pair{5, 6};
static_assert(sc::eval(sc::matmul(two, two))(1, 0) == 15);
static_assert(sc::eval(sc::matmul(sc::transpose(two), two + 1))(0, 1) == 18);
static_assert(sc::matmul(pair, pair).item() == 61);

/// Owns memory, and its product does not commute.
struct word {
  std::vector<char> letters;
  friend word operator*(word a, const word& b) {
    for (const char letter : b.letters) a.letters.push_back(letter);
    return a;
  }
  friend word operator+(const word& a, const word& b) { return a * b; }
  friend bool operator==(const word&, const word&) = default;
};

}  // namespace

TEMPLATE_TEST_CASE("matmul equals the naive loop for every method and layout", "", float, double) {
  for (int seed = 0; seed < 250; ++seed) {
    generator random(seed);
    const auto side = [&] { return random.one_in(3) ? random.between(1, 4) : random.between(1, 70); };
    const index_t rows = side();
    const index_t columns = side();
    const index_t depth = random.one_in(8) ? random.between(250, 530) : side();
    check_layouts<TestType>(random, {rows, depth}, {depth, columns});
  }
}

TEMPLATE_TEST_CASE("matmul crosses the edges of its blocks", "", float, double) {
  const index_t sizes[][3] = {{151, 256, 19}, {7, 9, 1100}, {1, 4200, 5}, {5, 4200, 1}, {2, 9, 9000},
                              {9, 512, 140},  {0, 5, 4},    {4, 0, 50},   {4, 5, 0},    {600, 70, 9}};
  for (int seed = 0; seed < 4; ++seed) {
    generator random(seed);
    for (const auto& [rows, depth, columns] : sizes) check_layouts<TestType>(random, {rows, depth}, {depth, columns});
  }
  generator random(0);
  const auto a = random_tensor<TestType>(random, any_shape{151, 512});
  const auto b = random_tensor<TestType>(random, any_shape{512, 131});
  CHECK(difference(sc::matmul(a, b), matmul(read(a), read(b))) == "");
}

TEMPLATE_TEST_CASE("batch axes broadcast and vectors are promoted", "", float, std::int8_t, std::complex<double>) {
  for (int seed = 0; seed < 200; ++seed) {
    generator random(seed);
    const auto [a, b] = batched_shapes(random);
    check_layouts<TestType>(random, a, b);
  }
}

TEST_CASE("lazy operands and an epilogue give what their evaluated forms do") {
  for (int seed = 0; seed < 100; ++seed) {
    generator random(seed);
    auto [a_shape, b_shape] = batched_shapes(random);
    if (seed < 2) std::tie(a_shape, b_shape) = std::pair<indices, indices>{{2, 401, 11}, {11, 530}};
    if (seed == 2) std::tie(a_shape, b_shape) = std::pair<indices, indices>{{200, 300}, {2, 300, 9}};
    const auto a = random_tensor<float>(random, any_shape(a_shape));
    const auto b = random_tensor<float>(random, any_shape(b_shape));
    const auto product = matmul(map([](float x) { return x + 1; }, read(a)), map([](float x) { return -x; }, read(b)));
    const auto bias = random_tensor<float>(random, any_shape(random.operand_of(product.shape)));
    INFO(text_of(a_shape) << " by " << text_of(b_shape));
    CHECK(difference(sc::relu(sc::matmul(a + 1, -b) + bias),
                     map([](float x, float y) { return std::max(x + y, 0.f); }, product, read(bias))) == "");
  }
}

TEST_CASE("a product that is stretched does not make its consumer store everything") {
  generator random(4);
  const auto w = random_tensor<float>(random, any_shape{16, 16});
  const auto context = random_tensor<float>(random, any_shape{96, 1, 16});
  const tensor<float> sequence(any_shape{96, 300, 16});
  sc::release_scratch();
  const tensor<float> y = sc::matmul(sequence + sc::matmul(context, w), w);
  CHECK(static_cast<index_t>(sc::scratch_bytes()) < sequence.nbytes() / 3);
  CHECK(difference(y, broadcast_to(matmul(matmul(read(context), read(w)), read(w)), {96, 300, 16}), 1e-5) == "");
}

TEST_CASE("a product may overwrite its operands") {
  const index_t n = GENERATE(2, 13, 210);
  generator random(1);
  auto a = random_tensor<double>(random, any_shape{n, n});
  auto b = random_tensor<double>(random, any_shape{n, n});
  auto expected = matmul(read(a), read(b));
  a = sc::matmul(a, b);
  CHECK(difference(a, expected) == "");
  expected = map(std::plus<>{}, read(b), matmul(read(a), read(b)));
  b += sc::matmul(a, b);
  CHECK(difference(b, expected) == "");
}

TEST_CASE("small static products") {
  generator random(2);
  const auto check = [&](auto a_shape, auto b_shape) {
    const auto a = random_tensor<float>(random, a_shape);
    const auto b = random_tensor<float>(random, b_shape);
    CHECK(difference(sc::matmul(a, b), matmul(read(a), read(b))) == "");
  };
  check(shape<3, 2>{}, shape<2, 3>{});
  check(shape<4, 3>{}, shape<3>{});
  check(shape<3>{}, shape<3, 4>{});
  check(shape<2, 1, 2>{}, shape<2, 1>{});
  check(shape<2, 0>{}, shape<0, 2>{});

  auto a = random_tensor<float>(random, shape<4, 4>{});
  const auto squared = matmul(read(a), read(a));
  a = sc::matmul(a, a);
  CHECK(difference(a, squared) == "");
  const tensor<float> zeros(any_shape{3, 4, 4});
  CHECK(difference(sc::matmul(two, two) + sc::view(zeros.data(), any_shape{1, 2, 2}),
                   broadcast_to(matmul(read(two), read(two)), {1, 2, 2})) == "");
}

TEST_CASE("element types follow NumPy") {
  const tensor<bool, shape<dyn, 2>> links{{true, true}, {false, false}};
  check_values<bool>(sc::matmul(links, sc::transpose(links)), {true, false, false, false});
  check_values<double>(sc::matmul(two, pair), {17, 39});

  tensor<word> a(any_shape{1, 2});
  a(0, 0) = {{'a'}};
  a(0, 1) = {{'b'}};
  tensor<word> b(any_shape{2});
  b(0) = {{'x'}};
  b(1) = {{'y'}};
  const tensor<word> c = sc::matmul(a, b);
  CHECK((c(0) == word{{'a', 'x', 'b', 'y'}}));
}

TEST_CASE("run-time mismatches throw") {
  const auto multiply = [](const indices& a, const indices& b) {
    sc::matmul(tensor<float>(any_shape(a)), tensor<float>(any_shape(b)));
  };
  CHECK_THROWS_WITH(multiply({4, 3}, {2, 3}), ContainsSubstring("(4, 3) by (2, 3)") && ContainsSubstring("transposed"));
  CHECK_THROWS_AS(multiply({}, {3}), sc::shape_error);
  CHECK_THROWS_AS(multiply({4, 1}, {3, 2}), sc::shape_error);
  CHECK_THROWS_AS(multiply({32, 5, 3}, {8, 3, 5}), sc::shape_error);

  using left = sc::dims<batch, token, feature>;
  using right = sc::dims<batch, feature, hidden>;
  CHECK_THROWS_WITH(sc::matmul(tensor<float, left>(left{2, 5}), tensor<float, right>(right{1})),
                    ContainsSubstring("a named axis does not stretch"));
}
