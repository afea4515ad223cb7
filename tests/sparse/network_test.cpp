// Networks against their definition, and the work that contractions do.
#include <cstdint>
#include <map>
#include <random>
#include <shapecast/shapecast.hpp>
#include <string>
#include <vector>

#include "entries.hpp"
#include "support/catch.hpp"

using namespace sparse_test;

namespace {

using network = sc::network<watched>;
using node = network::node;
using sparse = sc::sparse_tensor<watched>;
using names = std::vector<std::string>;
using place = std::map<std::string, int>;

struct left_to_right {
  template <int N>
  static constexpr void order(sc::contraction_plan<N>& /*plan*/) {}
};

sparse full(const sc::any_shape& shape, int value) {
  sc::tensor<watched> dense(shape);
  for (watched& x : dense) x = value;
  return sc::to_sparse(dense);
}

/// A random network, with a copy that is evaluated an element at a time. Every extent is 2.
struct random_network {
  struct twin {
    node handle = {};
    names indices = {};  // of a leaf, or those that a product sums over
    std::vector<std::uint32_t> values = {};
    std::vector<twin> children = {};
    bool is_sum = false;

    std::uint32_t at(place where) const {
      std::size_t offset = 0;
      if (children.empty()) {
        for (const std::string& index : indices) offset = 2 * offset + static_cast<std::size_t>(where.at(index));
        return values[offset];
      }
      std::uint32_t total = 0;
      for (; offset < std::size_t{1} << indices.size(); ++offset) {
        for (std::size_t i = 0; i < indices.size(); ++i) where[indices[i]] = static_cast<int>(offset >> i & 1);
        std::uint32_t part = is_sum ? 0 : 1;
        for (const twin& child : children) part = is_sum ? part + child.at(where) : part * child.at(where);
        total += part;
      }
      return total;
    }
  };

  twin make(names free, int depth) {
    for (std::size_t i = 1; i < free.size(); ++i) std::swap(free[i], free[random() % (i + 1)]);
    twin made;
    if (depth == 0) {
      sparse value = random_sparse<watched>(sc::any_shape(std::vector<int>(free.size(), 2)), random);
      if (free.empty() && random() % 8 != 0) value = full({}, random() % 8 == 0 ? 65536 : 3);  // 65536^2 is 0
      if (free.size() == 1 && random() % 2 == 0) value = sc::one_hot<watched, 2>(random() % 2);
      return {net.tensor(value, free), free, residues(value)};
    }
    made.is_sum = random() % 2 == 0;
    std::vector<names> parts(1 + random() % 3, made.is_sum ? free : names{});
    if (!made.is_sum) {
      for (const std::string& index : free) parts[random() % parts.size()].push_back(index);
      for (std::size_t k = 1; k < parts.size(); ++k) {
        if (random() % 2 == 0) continue;
        made.indices.push_back(std::to_string(dummies++));
        parts[k].push_back(made.indices.back());
        parts[random() % k].push_back(made.indices.back());
      }
    }
    std::vector<node> handles;
    for (const names& part : parts) {
      const bool repeats = made.is_sum && !handles.empty() && random() % 5 == 0;
      made.children.push_back(repeats ? made.children[0] : make(part, random() % 5 == 0 ? 0 : depth - 1));
      handles.push_back(made.children.back().handle);
    }
    made.handle = made.is_sum ? net.sum(handles) : net.product(handles);
    return made;
  }

  std::mt19937& random;
  network net = {};
  int dummies = 0;
};

}  // namespace

TEST_CASE("no zero is multiplied, and the counters count what happens") {
  const sparse a(sc::any_shape{3, 3}, {{{0, 0}, 2}, {{0, 1}, 3}, {{2, 2}, 5}});
  sc::tensor<watched> b = sc::to_dense(full({3, 2}, 7));
  b(2, 0) = 0;
  const sc::index_t before = watched::products;
  const sc::work_counter work;
  CHECK(residues(sc::matmul(a, b)) == std::vector<std::uint32_t>{35, 35, 0, 0, 0, 35});
  CHECK(work.multiplications() == 5);
  CHECK(watched::products - before == 5);
  CHECK(work.additions() == 2);
  CHECK(work.stored_entries() == 5 + 3);
  CHECK(watched::zero_products == 0);
}

TEST_CASE("contracting with a one-hot tensor is a slice") {
  const sparse cube(sc::any_shape{4, 4, 2}, {{{2, 1, 0}, 5}, {{2, 1, 1}, 6}, {{2, 0, 1}, 7}, {{3, 1, 1}, 8}});
  sparse hot = sc::one_hot<watched, 4>(2);
  const sparse other = sc::one_hot<watched>(sc::any_shape{4}, 1);
  sc::work_counter work;
  CHECK(residues(sc::einsum("i,ijk,j->k", hot, cube, other)) == std::vector<std::uint32_t>{5, 6});
  CHECK(residues(9 * hot) == std::vector<std::uint32_t>{0, 0, 9, 0});
  CHECK(work.multiplications() == 0);
  CHECK(work.additions() == 0);

  hot.set({2}, 10);  // no longer one-hot, so the general path runs
  work.reset();
  CHECK(residues(sc::einsum("i,ijk,j->k", hot, cube, other)) == std::vector<std::uint32_t>{50, 60});
  CHECK(work.multiplications() > 0);
}

TEST_CASE("a scale factor stays outside until the result needs it") {
  const sparse v = full(sc::any_shape{10}, 1);
  const sc::work_counter work;
  const sc::lazy_sum<watched> scaled = 2 * (v * 3);
  CHECK(work.multiplications() == 0);
  CHECK(sc::matmul(scaled, 5 * v).item().value == 300);
  CHECK(work.multiplications() == 10 + 3);
}

TEST_CASE("a sum times a tensor is fused, with one sum for each entry") {
  const sparse ones = full({4, 8}, 1);
  const sparse v = full(sc::any_shape{8}, 2);
  sc::lazy_sum<watched> plain(ones.shape());
  sc::lazy_sum<watched> scaled(ones.shape());
  for (int k = 1; k <= 20; ++k) {
    plain.add(ones);
    scaled.add(k, ones);
  }
  sc::work_counter work;
  CHECK(residues(sc::matmul(plain, v)) == std::vector<std::uint32_t>(4, 320));
  CHECK(work.contractions() == 20);
  CHECK(work.sums() == 4);
  CHECK(work.stored_entries() == 4);

  work.reset();
  CHECK(residues(sc::matmul(scaled, v)) == std::vector<std::uint32_t>(4, 210 * 16));
  CHECK(work.multiplications() == 20 * (32 + 4));  // a coefficient meets 4 entries, and not 32

  work.reset();
  CHECK(residues(scaled) == std::vector<std::uint32_t>(32, 210));
  CHECK(work.sums() == 32);
  CHECK(watched::chained_additions == 0);

  work.reset();
  sc::matmul(scaled, full({8, 50}, 1));  // the terms would grow, so they are added first
  CHECK(work.contractions() == 1);
}

TEST_CASE("the cap limits the terms that a product is distributed over") {
  network net;
  const auto sum_of = [&](int count) {
    std::vector<node> terms;
    terms.reserve(static_cast<std::size_t>(count));
    for (int k = 1; k <= count; ++k)
      terms.push_back(net.product({net.scalar(k), net.tensor(full({4, 4}, 1), {"i", "j"})}));
    return net.sum(terms);
  };
  const node root = net.product({sum_of(2), sum_of(7)});
  const auto contractions = [&] {
    const sc::work_counter work;
    CHECK(net.evaluate(root).item().value == 3 * 28 * 16);
    return work.contractions();
  };
  CHECK(contractions() == 14);
  for (const auto& [cap, expected] : std::map<sc::index_t, int>{{1, 1}, {2, 2}, {13, 2}, {14, 14}, {sc::no_cap, 14}}) {
    net.set_cap(cap);
    CHECK(contractions() == expected);
  }
  CHECK_THROWS_AS(net.set_cap(0), std::invalid_argument);
}

TEST_CASE("by default a sum waits through outer products, if a contraction follows") {
  network net;
  const auto vector = [&](const char* index) { return net.tensor(full(sc::any_shape{4}, 1), {index}); };
  const node inner = net.sum({net.product({net.scalar(2), vector("i")}), net.product({net.scalar(3), vector("i")})});
  const node outer = net.product({inner, vector("j")});
  sc::work_counter work;
  CHECK(net.evaluate(net.product({outer, net.tensor(full({4, 4}, 1), {"i", "j"})})).item().value == 80);
  CHECK(work.contractions() == 1 + 2);  // the outer factor cuts the matrix down once, for both terms
  CHECK(work.multiplications() == 16 + 2 * 4 + 2);
  work.reset();
  CHECK(net.evaluate(outer).nnz() == 16);
  CHECK(work.contractions() == 1);
}

TEST_CASE("a network's value depends on neither the cap nor the strategy") {
  std::mt19937 random(3);
  int non_zero = 0;
  for (int round = 0; round < 200; ++round) {
    random_network made{random};
    const names free = round % 2 == 0 ? names{} : names{"a", "b"};
    const random_network::twin root = made.make(free, 4);
    std::vector<std::uint32_t> expected;
    expected.reserve(4);
    for (int offset = 0; offset < 1 << free.size(); ++offset)
      expected.push_back(root.at({{"a", offset / 2}, {"b", offset % 2}}));
    non_zero += expected[0] != 0 ? 1 : 0;
    CAPTURE(round);
    REQUIRE(residues(made.net.evaluate(root.handle, free)) == expected);
    for (const sc::index_t cap : {sc::index_t{1}, sc::index_t{3}, sc::no_cap}) {
      made.net.set_cap(cap);
      REQUIRE(residues(made.net.evaluate<sc::smallest_intermediate>(root.handle, free)) == expected);
      REQUIRE(residues(made.net.evaluate<sc::smallest_result_rank>(root.handle, free)) == expected);
      REQUIRE(residues(made.net.evaluate<left_to_right>(root.handle, free)) == expected);
    }
  }
  CHECK(non_zero > 60);
  CHECK(watched::zero_products == 0);
}

TEST_CASE("a network follows its strategy") {
  network net;
  const sparse m = full({5, 5}, 1);
  const node root =
      net.product({net.tensor(m, {"i", "j"}), net.tensor(m, {"j", "k"}), net.tensor(full(sc::any_shape{5}, 1), {"k"})});
  sc::work_counter work;
  net.evaluate<sc::smallest_result_rank>(root);
  CHECK(work.multiplications() == 25 + 25);
  work.reset();
  net.evaluate<left_to_right>(root);
  CHECK(work.multiplications() == 125 + 25);
}

TEST_CASE("deep, wide and shared networks take linear work and no recursion") {
  network net;
  const sparse shear(sc::any_shape{2, 2}, {{{0, 0}, 1}, {{0, 1}, 1}, {{1, 1}, 1}});
  const sparse hot = sc::one_hot<watched, 2>(1);
  const node v = net.tensor(hot, {"i"});
  const sc::work_counter work;

  SECTION("sums in products in sums") {
    const node three = net.scalar(3);
    node x = v;
    std::uint32_t expected = 1;
    for (int depth = 0; depth < 20'000; ++depth) {
      x = net.sum({v, net.product({three, x})});
      expected = 1 + 3 * expected;
    }
    CHECK(net.evaluate(x)(1).value == expected);
    CHECK(work.multiplications() < 20'000);
  }
  SECTION("a contraction at every level") {
    const node there = net.tensor(shear, {"j", "i"});
    const node back = net.tensor(shear, {"i", "j"});
    node x = v;
    for (int depth = 0; depth < 400; ++depth) x = net.sum({v, net.product({back, net.product({there, x})})});
    CHECK(net.evaluate(net.product({x, v})).item().value == 401);
    CHECK(work.contractions() < 800 * 20);
  }
  SECTION("more factors and indices than one plan holds") {
    std::vector<node> factors;
    for (int k = 0; k < 300; ++k) {
      const int link = k * 7 % 300;
      factors.push_back(net.tensor(shear, {std::to_string(link), std::to_string(link + 1)}));
    }
    CHECK(residues(net.evaluate(net.product(factors), {"300", "0"})) == std::vector<std::uint32_t>{1, 0, 300, 1});
    CHECK(work.multiplications() == 299 * 4);
  }
  SECTION("a node that is used twice at every level") {
    node x = v;
    for (int depth = 0; depth < 31; ++depth) x = net.sum({x, x});
    CHECK(net.evaluate(x)(1).value == 1U << 31);
    CHECK(work.additions() == 31);
  }
}

TEST_CASE("an index given twice to one tensor of a network is a trace") {
  network net;
  const sparse t(sc::any_shape{2, 3, 2}, {{{0, 1, 0}, 2}, {{1, 1, 1}, 3}, {{0, 2, 1}, 4}});
  const node traced = net.tensor(t, {"i", "j", "i"});
  CHECK(net.indices(traced) == names{"j"});
  CHECK(residues(net.evaluate(traced)) == std::vector<std::uint32_t>{0, 5, 0});
}

TEST_CASE("a network's errors name the index") {
  network net;
  const node a = net.tensor(full({4, 3}, 1), {"mu", "nu"});
  const node b = net.tensor(full(sc::any_shape{4}, 1), {"nu"});
  const node c = net.tensor(full(sc::any_shape{4}, 1), {"mu"});
  const node d = net.tensor(full(sc::any_shape{1}, 1), {"mu"});
  CHECK_THROWS_AS(net.product({a, b}), sc::shape_error);
  CHECK_THROWS_WITH(net.product({a, b}), "network: index 'nu' has the extents 3 and 4");
  CHECK_THROWS_WITH(net.sum({c, d}), ContainsSubstring("index 'mu' has the extents"));
  CHECK_THROWS_WITH(net.product({a, c, c}), StartsWith("network: index 'mu' is used 3 times"));
  CHECK_THROWS_WITH(net.tensor(full({2, 2, 2}, 1), {"i", "i", "i"}), StartsWith("network: index 'i' is used 3 times"));
  CHECK_THROWS_WITH(net.sum({c, a}), "network: index 'nu' is free in term 1 of a sum, but not in term 0");
  CHECK_THROWS_WITH(net.sum({c, c, b}), "network: index 'mu' is free in term 0 of a sum, but not in term 2");
  CHECK_THROWS_WITH(net.tensor(full({2, 2}, 1), {"i"}),
                    "network: a tensor of shape (2, 2) cannot take the indices (i)");
  CHECK_THROWS_WITH(net.evaluate(a, {"mu"}), ContainsSubstring("index 'nu' is free, but is not given"));
  CHECK_THROWS_WITH(net.evaluate(a, {"mu", "mu"}), ContainsSubstring("index 'mu' is given twice"));
  CHECK_THROWS_WITH(net.evaluate(a, {"mu", "rho"}), ContainsSubstring("index 'rho' is not free"));
  CHECK_THROWS_AS(net.sum({}), std::invalid_argument);
  CHECK_THROWS_AS(net.product({}), std::invalid_argument);
  CHECK_THROWS_WITH(net.evaluate(network().scalar(1)), "network: the node is not from this network");
  CHECK_THROWS_WITH(net.evaluate(node()), "network: the node is not from this network");
  CHECK(net.size() == 4);
}
