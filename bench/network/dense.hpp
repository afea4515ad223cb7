// The dense contestant: plain loops over full arrays, with everything else that helps the sparse modes. It has the same
// orders, one sum for each entry, and multiplies by a product's scalars once, where there are fewest entries.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "generator.hpp"

namespace bench {

struct work {
  sc::index_t stored = 0;
  sc::index_t multiplications = 0;
  sc::index_t additions = 0;
};

class dense_network {
 public:
  explicit dense_network(const std::vector<node>& nodes) : nodes_(nodes), leaves_(nodes.size()) {
    std::map<std::string, int> bits;
    for (std::size_t k = 0; k < nodes.size(); ++k) {
      if (nodes[k].kind != node::leaf) continue;
      std::vector<int> own;
      for (const std::string& index : nodes[k].indices) {
        own.push_back(bits.emplace(index, static_cast<int>(bits.size())).first->second);
        leaves_[k].indices |= sc::index_set{1} << own.back();
      }
      const sc::sparse_tensor<ex>& given = nodes[k].value;
      leaves_[k].values.resize(size_of(leaves_[k].indices));
      for (std::size_t i = 0; i < given.offsets().size(); ++i) {
        std::size_t place = 0;
        auto offset = static_cast<std::size_t>(given.offsets()[i]);
        for (std::size_t axis = own.size(); axis-- > 0; offset /= 4)
          place += offset % 4 * stride(leaves_[k].indices, own[axis]);
        leaves_[k].values[place] = given.values()[i];
      }
    }
  }

  template <class Strategy>
  ex evaluate() {
    done = {};
    std::vector<array> values(nodes_.size());
    for (std::size_t k = 0; k < nodes_.size(); ++k) {
      std::vector<array> parts;
      for (const std::size_t child : nodes_[k].children) parts.push_back(std::move(values[child]));
      values[k] = nodes_[k].kind == node::leaf  ? leaves_[k]
                  : nodes_[k].kind == node::sum ? sum(parts)
                                                : product<Strategy>(parts);
    }
    return values.back().values[0];
  }

  work done;

 private:
  /// The lowest index varies fastest.
  struct array {
    sc::index_set indices = 0;
    std::vector<ex> values;
  };

  static std::size_t size_of(sc::index_set set) { return std::size_t{1} << 2 * __builtin_popcountll(set); }
  static std::size_t stride(sc::index_set set, int bit) {
    return (set >> bit & 1) != 0 ? size_of(set & ((sc::index_set{1} << bit) - 1)) : 0;
  }
  /// For each place in `space`, its offset in `in`.
  static std::vector<std::size_t> offsets(sc::index_set space, sc::index_set in) {
    std::vector<std::size_t> made{0};
    for (; space != 0; space &= space - 1) {
      const std::size_t size = made.size();
      for (std::size_t i = 0; i < 3 * size; ++i) made.push_back(made[i] + stride(in, __builtin_ctzll(space)));
    }
    return made;
  }

  ex total(std::vector<ex>& terms) {
    ++done.stored;
    done.additions += static_cast<sc::index_t>(terms.size()) - 1;
    ex made = terms.size() == 1 ? terms[0] : sc::ring_traits<ex>::sum(terms);
    terms.clear();
    return made;
  }

  array sum(const std::vector<array>& parts) {
    array made{parts[0].indices, {}};
    std::vector<ex> terms;
    for (std::size_t i = 0; i < size_of(made.indices); ++i) {
      for (const array& part : parts) terms.push_back(part.values[i]);
      made.values.push_back(total(terms));
    }
    return made;
  }

  array contract(const array& a, const array& b) {
    array made{a.indices ^ b.indices, {}};
    const auto a_outer = offsets(made.indices, a.indices);
    const auto b_outer = offsets(made.indices, b.indices);
    const auto a_inner = offsets(a.indices & b.indices, a.indices);
    const auto b_inner = offsets(a.indices & b.indices, b.indices);
    done.multiplications += static_cast<sc::index_t>(a_outer.size() * a_inner.size());
    std::vector<ex> terms;
    for (std::size_t i = 0; i < a_outer.size(); ++i) {
      for (std::size_t k = 0; k < a_inner.size(); ++k)
        terms.push_back(a.values[a_outer[i] + a_inner[k]] * b.values[b_outer[i] + b_inner[k]]);
      made.values.push_back(total(terms));
    }
    return made;
  }

  template <class Strategy>
  array product(std::vector<array>& parts) {
    std::vector<array> terms;
    std::vector<array> scale;
    sc::index_set result = 0;
    for (array& part : parts) {
      result ^= part.indices;
      if (part.indices == 0 && !scale.empty()) {
        scale[0] = contract(scale[0], part);
      } else {
        (part.indices == 0 ? scale : terms).push_back(std::move(part));
      }
    }
    if (terms.empty()) return scale[0];
    const auto smallest = std::min_element(
        terms.begin(), terms.end(), [](const array& a, const array& b) { return a.values.size() < b.values.size(); });
    if (!scale.empty() && smallest->values.size() < size_of(result)) {
      *smallest = contract(scale[0], *smallest);
      scale.clear();
    }

    constexpr int most = 16;
    const int count = static_cast<int>(terms.size());
    sc::index_set has[most] = {};
    for (std::size_t i = 0; i < terms.size(); ++i) has[i] = terms[i].indices;
    const std::vector<sc::index_t> extents(64, 4);
    sc::contraction_plan<most> plan(has, result, extents.data(), count);
    if (count > 2) Strategy::order(plan);
    while (plan.count() > 1) plan.contract(0, 1);
    const auto term = [&](int number) -> const array& {
      return terms[static_cast<std::size_t>(number < most ? number : number - most + count)];
    };
    for (int k = 0; k < count - 1; ++k)
      terms.push_back(contract(term(plan.step_at(k).first), term(plan.step_at(k).second)));
    return scale.empty() ? std::move(terms.back()) : contract(scale[0], terms.back());
  }

  const std::vector<node>& nodes_;
  std::vector<array> leaves_;
};

}  // namespace bench
