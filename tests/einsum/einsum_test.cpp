#include <algorithm>
#include <map>
#include <random>
#include <shapecast/shapecast.hpp>

#include "support/reference.hpp"

using sc::dyn;
using sc::index_t;
using sc::shape;
using sc::tensor;

namespace {

using extents = std::vector<index_t>;
using words = std::vector<std::string>;

/// Small integers, whose sums are exact in any order.
template <class T = double>
tensor<T> filled(const extents& size, unsigned seed = 1) {
  tensor<T> t{sc::any_shape(size)};
  std::mt19937 random(seed);
  for (index_t i = 0; i < t.size(); ++i) t.data()[i] = static_cast<T>(static_cast<int>(random() % 7) - 3);
  return t;
}

template <class E>
std::vector<sc::value_of<E>> values(const E& e) {
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): only some operands are tensors already
  const tensor<sc::value_of<E>, sc::shape_of<E>> t = e;
  return {t.data(), t.data() + t.size()};
}

/// One loop over every index. Each axis has a character of its own, so there is no ellipsis.
template <class T>
tensor<T> naive(const words& inputs, const std::string& output, const std::vector<tensor<T>>& operands) {
  std::map<char, index_t> extent;
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    for (int axis = 0; axis < operands[k].rank(); ++axis) {
      index_t& known = extent.emplace(inputs[k][std::size_t(axis)], 1).first->second;
      if (known == 1) known = operands[k].extent(axis);
    }
  }
  extents size;
  for (const char c : output) size.push_back(extent[c]);
  tensor<T> result{sc::any_shape(size)};
  std::fill_n(result.data(), result.size(), T{});
  index_t at[128] = {};
  const auto offset = [&](const std::string& letters, const tensor<T>& t) {
    index_t found = 0;
    for (int axis = 0; axis < t.rank(); ++axis)
      found = found * t.extent(axis) + at[static_cast<unsigned char>(letters[std::size_t(axis)])] % t.extent(axis);
    return found;
  };
  index_t total = 1;
  for (const auto& [c, length] : extent) total *= length;
  for (index_t position = 0; position < total; ++position) {
    index_t rest = position;
    for (const auto& [c, length] : extent) {
      at[static_cast<unsigned char>(c)] = rest % length;
      rest /= length;
    }
    T product = 1;
    for (std::size_t k = 0; k < inputs.size(); ++k) product *= operands[k].data()[offset(inputs[k], operands[k])];
    result.data()[offset(output, result)] += product;
  }
  return result;
}

template <class T, class Strategy, std::size_t... K>
void check_random_subscripts(std::index_sequence<K...> /*operands*/) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](std::size_t n) { return std::size_t(random() % n); };
    std::map<char, index_t> extent;
    for (const char c : std::string("01Zabcd")) extent[c] = below(40) == 0 ? 0 : 1 + index_t(below(4));
    words inputs;
    std::vector<tensor<T>> operands;
    std::string text, used;
    std::size_t dots = 0;
    for (std::size_t k = 0; k < sizeof...(K); ++k) {
      std::string letters;
      for (std::size_t n = below(5); n > 0; --n) letters += "Zabcd"[below(5)];
      used += letters;
      std::string written = letters;
      if (below(3) == 0) {
        const std::size_t at = below(letters.size() + 1), own = below(3);
        written.insert(at, "...");
        letters.insert(at, std::string("01").substr(2 - own));
        dots = std::max(dots, own);
      }
      text += (k > 0 ? " , " : "") + written;
      auto own = extent;
      for (auto& [c, length] : own) length = below(6) == 0 ? 1 : length;
      extents size;
      for (const char c : letters) size.push_back(own[c]);
      inputs.push_back(letters);
      operands.push_back(filled<T>(size, unsigned(random())));
    }
    const bool implicit = below(3) == 0;
    std::string output;
    for (const char c : std::string("Zabcd")) {
      const auto uses = std::count(used.begin(), used.end(), c);
      if (implicit ? uses == 1 : uses > 0 && below(2) == 0)
        output.insert(implicit ? output.size() : below(output.size() + 1), 1, c);
    }
    const std::size_t at = implicit ? 0 : below(output.size() + 1);
    if (!implicit) text += "->" + std::string(output).insert(at, dots > 0 ? "..." : "");
    output.insert(at, std::string("01").substr(2 - dots));

    CAPTURE(seed, text);
    const tensor<T> expected = naive(inputs, output, operands);
    const auto found = sc::einsum<Strategy>(text, operands[K]...);
    REQUIRE(found.shape() == expected.shape());
    REQUIRE(values(found) == values(expected));
  }
}

struct right_to_left {
  template <int N>
  static constexpr void order(sc::contraction_plan<N>& plan) {
    while (plan.count() > 1) plan.contract(plan.count() - 2, plan.count() - 1);
  }
};

/// Min-plus arithmetic, in which a product of matrices finds shortest paths.
struct distance {
  int length = 1000;
  friend distance operator+(distance a, distance b) { return {std::min(a.length, b.length)}; }
  friend distance operator*(distance a, distance b) { return {a.length + b.length}; }
};

struct batch : sc::axis<> {};
struct feature : sc::axis<3> {};
struct hidden : sc::axis<2> {};

template <sc::subscripts Text, class... S>
using shape_from = sc::shape_of<decltype(sc::einsum<Text>(std::declval<tensor<float, S>&>()...))>;
template <sc::subscripts Text, class... S>
concept contracts = requires(tensor<float, S>&... t) {
  sc::einsum<Text>(t...);
};
template <class A, class B>
using type_from = sc::value_of<decltype(sc::einsum("i,i", std::declval<tensor<A>&>(), std::declval<tensor<B>&>()))>;

using std::is_same_v;
static_assert(is_same_v<shape_from<"bij,bjk->bik", shape<1, 2, 3>, shape<5, 3, dyn>>, shape<5, 2, dyn>>);
static_assert(is_same_v<shape_from<"...j,j", shape<4, 2, 3>, shape<3>>, shape<4, 2>>);
static_assert(is_same_v<shape_from<"ij,jk", sc::any_shape, shape<3, 4>>, shape<dyn, 4>>);
static_assert(is_same_v<shape_from<"...j,jk", sc::any_shape, shape<3, 4>>, sc::any_shape>);
static_assert(
    is_same_v<shape_from<"bf,fh->hb", sc::dims<batch, feature>, sc::dims<feature, hidden>>, sc::dims<hidden, batch>>);
static_assert(is_same_v<shape_from<"ii->i", sc::dims<batch, feature>>, shape<3>>);
static_assert(contracts<"ij,jk", shape<2, 3>, shape<3, 4>> && !contracts<"ij,jk", shape<2, 3>, shape<4, 4>>);
static_assert(!contracts<"ii", shape<1, 3>> && !contracts<"i", shape<2, 3>> && !contracts<"i,i", shape<2>>);
static_assert(!contracts<"...i->i", shape<2, 3>> && !contracts<"i->ii", shape<2>>);
static_assert(!contracts<"i,i", sc::dims<batch>, sc::dims<feature>>);
static_assert(!contracts<"i,j", sc::dims<batch>, sc::dims<batch>>);
static_assert(is_same_v<type_from<std::int8_t, std::int8_t>, std::int8_t> && is_same_v<type_from<bool, bool>, bool>);
static_assert(is_same_v<type_from<int, float>, double>);

}  // namespace

TEST_CASE("random subscripts agree with a naive loop") {
  check_random_subscripts<double, sc::fewest_operations>(std::make_index_sequence<1>{});
  check_random_subscripts<double, sc::fewest_operations>(std::make_index_sequence<2>{});
  check_random_subscripts<double, sc::smallest_intermediate>(std::make_index_sequence<4>{});
  check_random_subscripts<double, sc::fewest_operations>(std::make_index_sequence<8>{});
  check_random_subscripts<int, right_to_left>(std::make_index_sequence<3>{});
}

TEST_CASE("static subscripts work on any shape, and in constant expressions") {
  static constexpr tensor<int, shape<2, 2>> a{{2, 3}, {5, 7}};
  static constexpr tensor<int, shape<2>> v{1, 2};
  constexpr tensor<int, shape<2>> product = sc::einsum<"ij,i->j">(a, v);
  static_assert(product(0) == 12 && product(1) == 17);
  static_assert(sc::einsum<"ii">(a).item() == 9 && sc::einsum<"i,ij,j">(v, a, v).item() == 46);
  CHECK(values(sc::einsum<"ij,i->j">(a, v)) == std::vector{12, 17});
  CHECK(values(sc::einsum("ij,i->j", a, v)) == std::vector{12, 17});
  CHECK(values(sc::einsum<"ji,">(a, 2)) == std::vector{4, 10, 6, 14});

  const std::vector operands{filled({3, 20, 30}), filled({1, 30, 10}, 2), filled({10}, 3)};
  const tensor<double, shape<3, 20, 30>> x = operands[0];
  const tensor<double, shape<1, 30, 10>> y = operands[1];
  const tensor<double, shape<10>> z = operands[2];
  const auto expected = naive({"bij", "bjk", "k"}, "ib", operands);
  CHECK(values(sc::einsum<"...ij,...jk,k->i...">(x, y, z)) == values(expected));
  CHECK(values(sc::einsum<"bij,bjk,k->ib">(x, operands[1], z)) == values(expected));
  CHECK(sc::einsum<"bij,bjk,k->ib">(x, operands[1], z)(7, 2) == expected(7, 2));
}

TEST_CASE("einsum is lazy, and composes with what surrounds it") {
  auto a = filled({300, 300});
  const auto b = filled({300, 300}, 2);
  const auto expected = values(sc::matmul(sc::matmul(a, b), a));
  const auto chain = sc::einsum("ij,jk,kl", a, b, a);
  CHECK(values(-sc::einsum("ij,kj,kl", -a, sc::transpose(b), a)) == expected);
  CHECK(values(sc::let(-a, [&](const auto& x) { return sc::einsum("ij,jk,kl", x, b, x); })) == expected);
  a = chain;
  CHECK(values(a) == expected);

  const std::vector cube{filled({5, 5, 5})};
  CHECK(values(-sc::einsum("iii->i", -cube[0])) == values(naive({"iii"}, "i", cube)));
  CHECK(values(sc::einsum("iii->i", filled({5, 5, 5}))) == values(naive({"iii"}, "i", cube)));
}

TEST_CASE("every operand takes the common type before any product") {
  const tensor<std::int8_t, shape<2>> narrow{100, 100};
  const tensor<int, shape<2>> wide{1, 1};
  CHECK(sc::einsum("i,i,i", narrow, narrow, wide).item() == 20000);
  CHECK(sc::einsum<"i->">(narrow).item() == -56);
  const tensor<bool, shape<2>> flags{true, true};
  CHECK(sc::einsum<"i,i">(flags, flags).item());
  const tensor<std::complex<double>, shape<2>> z{std::complex(0.0, 1.0), std::complex(2.0, 0.0)};
  CHECK(sc::einsum<"i,i,i">(z, z, wide).item() == std::complex(3.0, 0.0));
}

TEST_CASE("a user's type needs only a sum and a product") {
  tensor<distance> road(sc::any_shape{2, 2});
  road(0, 1) = {3};
  road(1, 0) = {4};
  CHECK(sc::einsum<"ij,jk,kl">(road, road, road)(0, 1).length == 10);
}

TEST_CASE("explain shows the order that the extents and the strategy give") {
  const auto tall = filled({50, 2}), flat = filled({2, 50});
  CHECK_THAT(sc::explain(sc::einsum("ij,jk,kl", tall, flat, tall)),
             StartsWith("einsum step 2: ij,jl->il, 200 operations of 400; matrix product") &&
                 ContainsSubstring("einsum step 1: jk,kl->jl, 200 operations;"));
  CHECK_THAT(sc::explain(sc::einsum<"ij,jk,kl">(flat, tall, flat)), ContainsSubstring("step 1: ij,jk->ik"));
  CHECK_THAT(sc::explain(sc::einsum<right_to_left>("ij,jk,kl", flat, tall, flat)),
             ContainsSubstring("step 1: jk,kl->jl, 5000 operations"));
  CHECK_THAT(sc::explain(sc::einsum("ij,jk->k", tall, flat)), ContainsSubstring("step 1: ij->j, 100 operations"));

  // (ab)c takes 60 operations and keeps 10 elements; a(bc) takes 63 and keeps 9.
  const auto a = filled({2, 3}), b = filled({3, 5}), c = filled({5, 3});
  CHECK_THAT(sc::explain(sc::einsum("ij,jk,kl", a, b, c)), ContainsSubstring("step 1: ij,jk->ik"));
  CHECK_THAT(sc::explain(sc::einsum<sc::smallest_intermediate>("ij,jk,kl", a, b, c)),
             ContainsSubstring("step 1: jk,kl->jl"));
}

TEST_CASE("a malformed string gets a caret") {
  const auto a = filled({2, 3});
  const auto at = [](const std::string& why, const std::string& text, std::size_t position) {
    return "einsum: " + why + ", at character " + std::to_string(position) + "\n  " + text + "\n  " +
           std::string(position, ' ') + "^";
  };
  CHECK_THROWS_AS(sc::einsum("i1", a), sc::shape_error);
  CHECK_THROWS_WITH(sc::einsum("i1", a), at("expected a letter", "i1", 1));
  CHECK_THROWS_WITH(sc::einsum("i\xe9", a), at("expected a letter", "i?", 1));
  CHECK_THROWS_WITH(sc::einsum("ij->i,j", a), at("expected a letter", "ij->i,j", 5));
  CHECK_THROWS_WITH(sc::einsum("i..", a), at("an ellipsis is three dots", "i..", 1));
  CHECK_THROWS_WITH(sc::einsum("...i...", a), at("more than one ellipsis", "...i...", 4));
  CHECK_THROWS_WITH(sc::einsum("ij-", a), at("expected \"->\"", "ij-", 2));
  CHECK_THROWS_WITH(sc::einsum("ij->ii", a), at("output index given twice", "ij->ii", 5));
  CHECK_THROWS_WITH(sc::einsum("ij->k", a), at("output index is in no input", "ij->k", 4));
  const std::string many(33, 'i');
  CHECK_THROWS_WITH(sc::einsum(many, a), at("more than 32 subscripts", many, 32));
}

TEST_CASE("operands that do not fit are refused") {
  const auto a = filled({2, 3});
  CHECK_THROWS_WITH(sc::einsum("ij,jk,kl", a), EndsWith("expected 3 operands, but got 1"));
  CHECK_THROWS_WITH(sc::einsum("ijk", a), EndsWith("operand 0 of shape (2, 3) has 3 subscripts"));
  CHECK_THROWS_WITH(sc::einsum("...j->j", a), EndsWith("the output needs one"));
  CHECK_THROWS_WITH(
      sc::einsum<"ij,jk">(a, a),
      "einsum \"ij,jk\": index 'j' is 3 in operand 0 of shape (2, 3), but 2 in operand 1 of shape (2, 3)");
  CHECK_THROWS_WITH(sc::einsum("ii", filled({1, 3})), ContainsSubstring("index 'i' is 1"));
  CHECK_THROWS_WITH(sc::einsum("...i,i...", a, a), ContainsSubstring("index 'i' is 3"));
  CHECK_THROWS_WITH(sc::einsum("...,...", a, filled({2})), ContainsSubstring("an axis of the ellipsis is 3"));
  const auto deep = filled(extents(20, 1));
  CHECK_THROWS_WITH(sc::einsum("...,abcdefghijklmnopqrst", deep, deep), EndsWith("more than 32 axes"));
  const auto vast = filled({0, index_t{1} << 40});
  CHECK_THROWS_WITH(sc::einsum("ij,ik->jk", vast, vast), EndsWith("overflows"));

  const tensor<double, sc::dims<batch>> one(sc::dims<batch>{1});
  const tensor<double, sc::dims<feature>> three;
  CHECK_THROWS_WITH(sc::einsum<"i,ij">(one, a), EndsWith("a named axis does not stretch"));
  CHECK_THROWS_WITH(sc::einsum("i,i", one, three), ContainsSubstring("index 'i' is batch=1"));
}
