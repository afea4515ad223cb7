// Sparse tensors and lazy sums, against dense arithmetic and against the work that they promise.
#include <cstdint>
#include <limits>
#include <random>
#include <shapecast/shapecast.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "entries.hpp"
#include "support/catch.hpp"

using namespace sparse_test;

namespace {

struct row_axis : sc::axis<2> {};

using list = std::vector<double>;
using matrix = sc::sparse_tensor<double, sc::shape<2, 3>>;
using matrix_sum = sc::lazy_sum<double, sc::shape<2, 3>>;

template <class A, class B>
concept addable = requires(const A& a, const B& b) {
  a + b;
};
template <class A, class B>
concept multipliable = requires(const A& a, const B& b) {
  sc::matmul(a, b);
};

matrix sample() { return sc::to_sparse(sc::tensor<double, sc::shape<2, 3>>{{0, 2, 0}, {3, 0, 4}}); }

/// The same value as a nest of scaled terms, some of which cancel.
sc::lazy_sum<double> disguised(const sc::sparse_tensor<double>& t, std::mt19937& random) {
  const auto noise = random_sparse<double>(t.shape(), random);
  sc::lazy_sum<double> inner(t.shape());
  inner.add(0.25, t).add(3, noise).add(0.25, t);
  return sc::lazy_sum<double>(t.shape()).add(2, inner).add(-6, noise);
}

}  // namespace

TEST_CASE("a sparse tensor stores only its non-zero entries") {
  matrix m = sample();
  CHECK(m.nnz() == 3);
  CHECK(m.size() == 6);
  CHECK(m(1, 2) == 4);
  CHECK(m.at(-1, 1) == 0);
  CHECK(numbers(m) == list{0, 2, 0, 3, 0, 4});
  STATIC_REQUIRE(std::is_same_v<decltype(sc::to_dense(m)), sc::tensor<double, sc::shape<2, 3>>>);

  const matrix before = m;
  m.set({0, 1}, 0);
  m.set({0, 0}, 7);
  m.set({1, -1}, 5);
  m.set({1, 1}, 0);
  CHECK(m.nnz() == 3);
  CHECK(numbers(m) == list{7, 0, 0, 3, 0, 5});
  CHECK(numbers(before) == list{0, 2, 0, 3, 0, 4});
  std::ostringstream text;
  text << 1 * m;
  CHECK(text.str() == "sparse (2, 3)\n  (0, 0) 7\n  (1, 0) 3\n  (1, 2) 5");

  const matrix listed(sc::shape<2, 3>{}, {{{1, 1}, 2}, {{0, 2}, 1}, {{1, 1}, 3}, {{0, 2}, -1}});
  CHECK(listed.nnz() == 1);
  CHECK(listed(1, 1) == 5);
  CHECK(sc::sparse_tensor<double>().shape() == sc::tensor<double>().shape());
}

TEST_CASE("a sparse tensor may be far larger than memory") {
  const sc::index_t n = 2'000'000'000;
  const sc::sparse_tensor<double> a(sc::any_shape{n, n}, {{{5, n - 1}, 2}, {{n - 1, 7}, 3}});
  const auto square = sc::matmul(a, a);
  CHECK(square.nnz() == 1);
  CHECK(square(5, 7) == 6);
}

TEST_CASE("bad indices and shapes of sparse operands are refused, and change nothing") {
  STATIC_REQUIRE(addable<matrix, matrix_sum>);
  STATIC_REQUIRE(!addable<matrix, sc::sparse_tensor<double, sc::shape<2>>>);
  STATIC_REQUIRE(!multipliable<matrix, matrix_sum>);
  STATIC_REQUIRE(!std::is_convertible_v<sc::sparse_tensor<double>, sc::sparse_tensor<int>>);

  sc::sparse_tensor<double> m = sample();
  const sc::sparse_tensor<double> pair = sc::one_hot<double, 2>(1);
  CHECK_THROWS_AS(m(2, 0), std::out_of_range);
  CHECK_THROWS_AS(m.set({0}, 1), std::out_of_range);
  CHECK_THROWS_AS((sc::one_hot<double, 2>(2)), std::out_of_range);
  CHECK_THROWS_AS(m.item(), sc::shape_error);
  CHECK_THROWS_AS(matrix(pair), sc::shape_error);
  CHECK_THROWS_WITH(m + pair, StartsWith("cannot broadcast (2, 3) with (2,)"));
  CHECK_THROWS_WITH(m += pair, StartsWith("cannot assign (2,) to (2, 3)"));
  CHECK_THROWS_WITH(sc::matmul(m, m), ContainsSubstring("the inner sizes 3 and 2 differ"));
  CHECK_THROWS_WITH(sc::einsum("ij,jk", m, m), ContainsSubstring("index 'j' is 3 in operand 0"));
  CHECK_THROWS_WITH(sc::einsum("i?,jk", m, m), ContainsSubstring("expected a letter"));
  CHECK_THROWS_WITH(sc::einsum("ij", m, m), ContainsSubstring("expected 1 operand, but got 2"));
  sc::lazy_sum<double> s = m;
  CHECK_THROWS_WITH(s.add(2.0, pair), StartsWith("cannot add (2,) to (2, 3)"));
  CHECK(s.term_count() == 1);
  CHECK(numbers(m) == numbers(sample()));
}

TEST_CASE("sums and products stay sparse where zeros stay zeros") {
  const matrix m = sample();
  const sc::tensor<double, sc::shape<3>> row{1, 0, std::numeric_limits<double>::infinity()};
  const auto hot = sc::one_hot<double, 3>(1);

  const sc::work_counter work;
  const matrix masked = row * m;
  CHECK(work.multiplications() == 2);
  CHECK(numbers(masked) == list{0, 0, 0, 3, 0, row(2)});
  const matrix shifted = m + hot;
  CHECK(numbers(shifted) == list{0, 3, 0, 3, 1, 4});
  CHECK((m - m).nnz() == 0);
  CHECK(numbers(-m) == list{0, -2, 0, -3, 0, -4});
  const sc::tensor<double, sc::shape<2, 3>> filled = 1 - m;
  CHECK(numbers(filled) == list{1, -1, 1, -2, 1, -3});

  matrix_sum s;
  s += 2 * m;
  s -= hot;
  s *= 10;
  s.add(s);
  CHECK(s.term_count() == 4);
  CHECK(numbers(s) == list{0, 60, 0, 120, -20, 160});
  matrix changed = m;
  changed += s;
  changed *= hot;
  CHECK(numbers(changed) == list{0, 62, 0, 0, -20, 0});
}

TEST_CASE("sparse entries promote and wrap as dense ones do") {
  const sc::sparse_tensor<std::int8_t, sc::shape<2>> bytes(sc::shape<2>{}, {{{0}, 64}, {{1}, 3}});
  CHECK((bytes * 4).nnz() == 1);
  CHECK_THROWS_AS(bytes * 1000, std::overflow_error);
  const auto halves = (bytes * 4) * 0.5;
  STATIC_REQUIRE(std::is_same_v<decltype(halves)::value_type, double>);
  CHECK(numbers(halves) == list{0, 6});
}

TEST_CASE("static shapes and names pass through sparse contractions") {
  const sc::tensor<double, sc::shape<3, 2>> dense{{1, 2}, {3, 4}, {5, 6}};
  const auto product = sc::matmul(2.0 * sample(), dense);
  STATIC_REQUIRE(std::is_same_v<decltype(product), const sc::sparse_tensor<double, sc::shape<2, 2>>>);
  CHECK(numbers(product) == list{12, 16, 46, 60});
  const auto mixed = sc::einsum<"ij,jk,k,->i">(sample(), dense, sc::one_hot<double, 2>(1), 2);
  STATIC_REQUIRE(std::is_same_v<decltype(mixed), const sc::sparse_tensor<double, sc::shape<2>>>);
  CHECK(numbers(mixed) == list{16, 60});

  using rows = sc::dims<row_axis, sc::dim<3>>;
  const sc::sparse_tensor<double, rows> named = sample();
  const auto column = sc::matmul(named, sc::one_hot<double, 3>(2));
  STATIC_REQUIRE(std::is_same_v<decltype(column)::shape_type, sc::dims<row_axis>>);
  CHECK(numbers(column) == list{0, 4});
}

TEST_CASE("einsum gives the dense result for any mix of operands") {
  std::mt19937 random(1);
  for (int round = 0; round < 600; ++round) {
    int extent[5];
    for (int& own : extent) own = random() % 20 == 0 ? 0 : 1 + static_cast<int>(random() % 4);
    std::string text;
    std::string result;
    std::vector<sc::sparse_tensor<double>> t;
    for (int k = 0; k < 3; ++k) {
      std::vector<int> shape;
      const auto stretched = random() % 10;
      for (auto rank = random() % 4; rank > 0; --rank) {
        const auto index = random() % 5;
        const char letter = "abcde"[index];
        if (text.find(letter) == std::string::npos && random() % 3 == 0)
          result.insert(random() % (result.size() + 1), 1, letter);
        text += letter;
        shape.push_back(index == stretched ? 1 : extent[index]);
      }
      text += k < 2 ? "," : "->";
      t.push_back(random_sparse<double>(sc::any_shape(shape), random));
    }
    text += result;
    CAPTURE(round, text);
    const auto dense = sc::to_dense(t[1]);
    const sc::tensor<double> first = sc::to_dense(t[0]);
    const sc::tensor<double> third = sc::to_dense(t[2]);
    const sc::tensor<double> expected = sc::einsum(text, first, dense, third);
    const auto got = sc::einsum(text, disguised(t[0], random), dense, t[2]);
    REQUIRE(got.shape() == expected.shape());
    REQUIRE(numbers(got) == numbers(expected));
    REQUIRE(got.nnz() == sc::to_sparse(expected).nnz());
    const auto lazy =
        sc::einsum<sc::smallest_result_rank>(text, t[0], disguised(t[1], random), disguised(t[2], random));
    REQUIRE(numbers(lazy) == numbers(expected));
  }
}

TEST_CASE("matmul and element-wise operators broadcast as the dense ones do") {
  std::mt19937 random(2);
  const auto unit_or = [&](int extent) { return random() % 3 == 0 ? 1 : extent; };
  const auto last = [&](std::vector<int> extents) {
    extents.erase(extents.begin(), extents.begin() + static_cast<int>(random() % extents.size()));
    return random_sparse<double>(sc::any_shape(extents), random);
  };
  for (int round = 0; round < 200; ++round) {
    CAPTURE(round);
    const int depth = static_cast<int>(random() % 4);
    const auto a = last({unit_or(2), unit_or(3), unit_or(2), depth});
    const auto b = round % 4 == 0 ? last({depth}) : random_sparse<double>({unit_or(3), depth, unit_or(4)}, random);
    const auto dense_a = sc::to_dense(a);
    const auto dense_b = sc::to_dense(b);
    const sc::tensor<double> expected = sc::einsum(b.rank() == 1   ? "...k,k->..."
                                                   : a.rank() == 1 ? "k,...kj->...j"
                                                                   : "...ik,...kj->...ij",
                                                   dense_a, dense_b);
    REQUIRE(sc::matmul(a, b).shape() == expected.shape());
    REQUIRE(numbers(sc::matmul(a, b)) == numbers(expected));
    REQUIRE(numbers(sc::matmul(dense_a, disguised(b, random))) == numbers(expected));

    const auto c = last({unit_or(2), unit_or(3), unit_or(2), unit_or(depth)});
    const auto dense_c = sc::to_dense(c);
    REQUIRE((a + c).shape() == sc::broadcast_shapes(a.shape(), c.shape()));
    REQUIRE(numbers(a + c) == numbers(dense_a + dense_c));
    REQUIRE(numbers(disguised(a, random) * c) == numbers(dense_a * dense_c));
  }
}
