// The seeded network: a scalar, times two nested sums, times three metrics and a trace of six Dirac matrices.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "dirac.hpp"
#include "ginac_ring.hpp"

namespace bench {

namespace sc = shapecast;
using GiNaC::ex;

struct settings {
  unsigned seed = 1;
  int monomials = 40;             // in each scalar
  bool symbolic_vectors = false;  // a vector's non-zeros are symbols, and not small integers
};

/// Every extent is 4. Children come before their parents, and the last node is the root.
struct node {
  enum { leaf, product, sum } kind = leaf;
  std::vector<std::size_t> children;
  sc::sparse_tensor<ex> value;
  std::vector<std::string> indices;
};

class generator {
 public:
  explicit generator(const settings& given) : settings_(given), random_(given.seed) {
    const std::size_t wide = nested_sum();
    const std::size_t narrow = join(node::sum, {narrow_term(16), narrow_term(15)});
    std::vector<std::size_t> factors{scalar(), wide, narrow};
    const sc::sparse_tensor<ex> g = dirac::metric<ex>();
    for (const char* k : {"0", "1", "4"}) factors.push_back(leaf(g, {std::string("mu") + k, std::string("nu") + k}));
    const sc::sparse_tensor<ex> gamma = dirac::gamma<ex>(GiNaC::I);
    int spinor = 0;
    for (const char* lorentz : {"nu0", "nu4", "mu2", "nu1", "mu5", "mu3"}) {
      factors.push_back(leaf(gamma, {lorentz, std::to_string(spinor), std::to_string((spinor + 1) % 6)}));
      ++spinor;
    }
    join(node::product, factors);
  }

  std::vector<node> nodes;
  std::vector<GiNaC::symbol> symbols = std::vector<GiNaC::symbol>(24);
  int scalars = 0;
  int one_hots = 0;
  int three_vectors = 0;

 private:
  // The standard distributions differ between libraries.
  std::size_t below(std::size_t n) { return random_() % n; }
  int small_integer() {
    const int size = 1 + static_cast<int>(below(9));
    return below(2) == 0 ? size : -size;
  }

  std::size_t leaf(const sc::sparse_tensor<ex>& value, const std::vector<std::string>& indices) {
    nodes.push_back({node::leaf, {}, value, indices});
    return nodes.size() - 1;
  }
  std::size_t join(decltype(node::kind) kind, const std::vector<std::size_t>& children) {
    nodes.push_back({kind, children, {}, {}});
    return nodes.size() - 1;
  }

  /// A polynomial of degree 4.
  std::size_t scalar() {
    GiNaC::exvector monomials;
    for (int i = 0; i < settings_.monomials; ++i) {
      monomials.emplace_back(small_integer());
      for (int degree = 0; degree < 4; ++degree) monomials.back() *= symbols[below(symbols.size())];
    }
    ++scalars;
    return leaf(sc::sparse_tensor<ex>(sc::any_shape{}, {{{}, GiNaC::add(monomials)}}), {});
  }

  /// 319 of the 772 are one-hot. The others are spatial momenta.
  std::size_t vector(const std::string& index) {
    if (static_cast<int>(below(static_cast<std::size_t>(772 - one_hots - three_vectors))) < 319 - one_hots) {
      ++one_hots;
      return leaf(sc::one_hot<ex, 4>(below(4)), {index});
    }
    ++three_vectors;
    sc::sparse_tensor<ex> p(sc::any_shape{4});
    for (int mu = 1; mu < 4; ++mu)
      p.set({mu}, settings_.symbolic_vectors ? ex(symbols[below(symbols.size())]) : ex(small_integer()));
    return leaf(p, {index});
  }

  /// Shares the terms out among `count` sums, at least two to each.
  std::vector<std::size_t> sums_of(const std::vector<std::size_t>& terms, std::size_t count) {
    std::vector<std::vector<std::size_t>> groups(count);
    for (std::size_t i = 0; i < terms.size(); ++i) groups[i < 2 * count ? i % count : below(count)].push_back(terms[i]);
    std::vector<std::size_t> sums;
    sums.reserve(count);
    for (const auto& group : groups) sums.push_back(join(node::sum, group));
    return sums;
  }

  /// 583 terms, four sums deep. Each level brings a free index, and all but the third a scalar.
  std::size_t nested_sum() {
    std::vector<std::size_t> terms(583);
    for (std::size_t& term : terms) term = join(node::product, {scalar(), vector("mu3")});
    terms = sums_of(terms, 151);
    for (std::size_t& term : terms) term = join(node::product, {vector("mu2"), term});
    terms = sums_of(terms, 30);
    for (std::size_t& term : terms) term = join(node::product, {scalar(), vector("mu1"), term});
    terms = sums_of(terms, 4);
    for (std::size_t& term : terms) term = join(node::product, {scalar(), vector("mu0"), term});
    return join(node::sum, terms);
  }

  /// Two vectors, times a nest of sums and products of `count` scalars.
  std::size_t narrow_term(int count) {
    std::size_t nest = scalar();
    for (int i = 1; i < count; ++i) nest = join(i % 4 == 0 ? node::product : node::sum, {scalar(), nest});
    return join(node::product, {nest, vector("mu4"), vector("mu5")});
  }

  settings settings_;
  std::mt19937 random_;
};

}  // namespace bench
