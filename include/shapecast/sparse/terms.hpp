// Nested sums of scaled tensors, not yet added.
#pragma once

#include <optional>
#include <utility>

#include "shapecast/sparse/entries.hpp"

namespace shapecast::detail {

enum class term_code { tensor, outer, scale, add };

template <class T>
struct outer_product;
template <class T>
using shared_outer = std::shared_ptr<const outer_product<T>>;

/// The nest is a postfix program, so that neither walking nor destroying it recurses. A factor that many terms share
/// stays outside their sum, and multiplies each entry of that sum once. An empty program is zero.
template <class T>
class terms {
 public:
  struct item {
    term_code code;
    shared_entries<T> part;  // a tensor, or a scale factor as one entry
    shared_outer<T> outer = nullptr;
  };

  terms() = default;
  terms(const terms&) = default;
  terms(terms&& other) noexcept { swap(other); }
  terms& operator=(terms other) noexcept {
    swap(other);
    return *this;
  }

  explicit terms(shared_entries<T> tensor) {
    if (tensor == nullptr) return;
    count_ = 1;
    stored_ = tensor->size();
    items_.push_back({term_code::tensor, std::move(tensor)});
  }

  explicit terms(shared_outer<T> outer) : count_(outer->sum.count()) {
    if (__builtin_mul_overflow(outer->sum.stored(), outer->factor->size(), &stored_)) stored_ = PTRDIFF_MAX;
    items_.push_back({term_code::outer, nullptr, std::move(outer)});
  }

  std::size_t count() const { return count_; }
  std::size_t stored() const { return stored_; }
  bool is_scaled() const {
    return std::any_of(items_.begin(), items_.end(), [](const item& own) {
      return own.code == term_code::scale || (own.code == term_code::outer && own.outer->sum.is_scaled());
    });
  }

  void scale(shared_entries<T> factor) {
    if (factor == nullptr) {
      *this = {};
    } else if (count_ > 0 && !factor->is_one_hot) {
      items_.push_back({term_code::scale, std::move(factor)});
    }
  }

  /// It appends the shorter program, which keeps a deep nest linear.
  void add(terms other) {
    if (other.items_.size() > items_.size()) swap(other);
    if (other.count_ == 0) return;
    other.items_.push_back({term_code::add, nullptr});
    items_.insert(items_.end(), other.items_.begin(), other.items_.end());
    count_ += other.count_;
    stored_ += other.stored_;
  }

  /// Removes the factors that multiply the whole, and appends them to `factors`.
  void take_factors(std::vector<shared_entries<T>>& factors) {
    for (; count_ > 0 && items_.back().code == term_code::scale; items_.pop_back())
      factors.push_back(std::move(items_.back().part));
  }

  /// The same nest, with each tensor and outer product replaced by a terms<U>, and each factor by another.
  template <class U, class Tensor, class Outer, class Factor>
  terms<U> rebuild(Tensor tensor, Outer outer, Factor factor) const {
    std::vector<terms<U>> stack;
    for (const item& own : items_) {
      if (own.code == term_code::tensor) {
        stack.push_back(tensor(own.part));
      } else if (own.code == term_code::outer) {
        stack.push_back(outer(own.outer));
      } else if (own.code == term_code::scale) {
        stack.back().scale(factor(own.part));
      } else {
        stack[stack.size() - 2].add(std::move(stack.back()));
        stack.pop_back();
      }
    }
    return stack.empty() ? terms<U>() : std::move(stack.back());
  }
  template <class Tensor, class Outer>
  terms rebuild(Tensor tensor, Outer outer) const {
    return rebuild<T>(tensor, outer, [](const shared_entries<T>& factor) { return factor; });
  }
  template <class Tensor>
  terms rebuild(Tensor tensor) const {
    return rebuild(tensor, [](const shared_outer<T>& outer) { return terms(outer); });
  }

  /// Outer products must have been expanded.
  shared_entries<T> add_up() const {
    if (items_.size() <= 1) return items_.empty() ? nullptr : settled_entries(items_[0].part);
    std::vector<partial_sum> stack;
    for (const item& own : items_) {
      if (own.code == term_code::tensor) {
        stack.emplace_back().borrowed = own.part.get();
      } else if (own.code == term_code::scale) {
        stack.back().scale(own.part->values[0]);
      } else {
        stack[stack.size() - 2].applied().take(stack.back().applied());
        stack.pop_back();
      }
    }
    stack.back().applied().settle();
    return share(std::move(stack.back().pile));
  }

 private:
  /// Values that wait for their one sum, times a factor that waits for that.
  struct partial_sum {
    const entries<T>* borrowed = nullptr;  // in place of the pile, to save a copy
    entries<T> pile;
    std::optional<T> factor;

    void scale(const T& next) {
      if (!factor) {
        factor = next;
      } else if (!ring_traits<T>::is_zero(*factor)) {
        factor = ring_product(next, *factor);
      }
    }

    entries<T>& applied() {
      const entries<T>* from = std::exchange(borrowed, nullptr);
      if (from != nullptr && (!factor || !from->is_settled)) pile = *std::exchange(from, nullptr);
      if (!factor) return pile;
      pile.settle();
      if (from == nullptr) from = &pile;
      entries<T> made;
      const std::size_t size = ring_traits<T>::is_zero(*factor) ? 0 : from->size();
      for (std::size_t i = 0; i < size; ++i)
        made.push(from->offsets[i], from->is_one_hot ? *factor : ring_product(*factor, from->values[i]));
      factor.reset();
      return pile = std::move(made);
    }
  };

  void swap(terms& other) noexcept {
    items_.swap(other.items_);
    std::swap(count_, other.count_);
    std::swap(stored_, other.stored_);
  }

  std::vector<item> items_;
  std::size_t count_ = 0;
  std::size_t stored_ = 0;
};

/// A sum times a tensor with no index in common. Only a product in progress holds one, and never a lazy_sum. Each adds
/// to the rank, so they nest, and recurse, at most 32 deep. It has its own legs, so permuting leaves it as it is.
template <class T>
struct outer_product {
  terms<T> sum;
  leg_list sum_legs;
  shared_entries<T> factor;
  leg_list factor_legs;
};

template <class T>
terms<T> relabel(terms<T> given, const leg_list& from, const leg_list& to) {
  if (from == to) return given;
  return given.rebuild([&](const shared_entries<T>& part) { return terms<T>(relabel(*part, from, to)); });
}

template <class U, class T, class F>
entries<U> map_entries(const entries<T>& given, F f) {
  entries<U> made;
  for (std::size_t i = 0; i < given.size(); ++i) made.push(given.offsets[i], f(given.values[i]));
  return made;
}

template <class T>
terms<T> negated(const terms<T>& given) {
  return given.rebuild([](const shared_entries<T>& part) {
    return terms<T>(share(map_entries<T>(*part, [](const T& x) -> T { return negate_op::apply(x); })));
  });
}

template <class U, class T>
terms<U> converted(terms<T> given) {
  if constexpr (std::is_same_v<U, T>) {
    return given;
  } else {
    // Integers wrap, so their sum is not the same in a wider type.
    if constexpr (integer<T>) given = terms<T>(given.add_up());
    const auto convert = [](const shared_entries<T>& part) {
      entries<U> made = map_entries<U>(*part, [](const T& x) { return scalar_cast<U>(x); });
      made.is_one_hot = part->is_one_hot;
      return share(std::move(made));
    };
    return given.template rebuild<U>([&](const shared_entries<T>& part) { return terms<U>(convert(part)); },
                                     [](const shared_outer<T>& /*none*/) { return terms<U>(); }, convert);
  }
}

}  // namespace shapecast::detail
