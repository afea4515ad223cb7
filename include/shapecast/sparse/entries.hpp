// The non-zero entries of one tensor, and the kernels on them: adding up, relabelling and contracting.
#pragma once

#include <memory>

#include "shapecast/sparse/legs.hpp"
#include "shapecast/sparse/ring.hpp"

namespace shapecast::detail {

/// Values at row-major offsets. None is zero.
template <class T>
struct entries {
  std::vector<index_t> offsets;
  std::vector<T> values;
  bool is_settled = true;   // the offsets ascend; otherwise they may repeat, and such values are yet to be added
  bool is_one_hot = false;  // there is one value, and it is 1

  std::size_t size() const { return offsets.size(); }

  void push(index_t offset, T value) {
    if (ring_traits<T>::is_zero(value)) return;
    is_settled = is_settled && (offsets.empty() || offsets.back() < offset);
    values.push_back(std::move(value));
    offsets.push_back(offset);
  }

  /// Moves a pile of values here, with one sum for each offset.
  void add_up(entries& pile) {
    if (pile.is_settled) return take(pile);
    const std::vector<keyed> order = sorted_by(pile.offsets);
    std::vector<T> group;
    for (std::size_t i = 0; i < order.size(); ++i) {
      group.push_back(std::move(pile.values[order[i].place]));
      if (i + 1 < order.size() && order[i + 1].key == order[i].key) continue;
      push(order[i].key, ring_sum(group));
      group.clear();
    }
    pile.clear();
  }

  /// Moves a pile of values here, and adds nothing.
  void take(entries& pile) {
    if (pile.size() == 0) return;
    is_settled = is_settled && pile.is_settled && (offsets.empty() || offsets.back() < pile.offsets[0]);
    is_one_hot = offsets.empty() && pile.is_one_hot;
    for (std::size_t i = 0; i < pile.size(); ++i) {
      offsets.push_back(pile.offsets[i]);
      values.push_back(std::move(pile.values[i]));
    }
    pile.clear();
  }

  void settle() {
    if (is_settled) return;
    entries pile = std::move(*this);
    clear();
    add_up(pile);
  }

  void clear() {
    offsets.clear();
    values.clear();
    is_settled = true;
    is_one_hot = false;
  }
};

/// Null where there are none.
template <class T>
using shared_entries = std::shared_ptr<const entries<T>>;

template <class T>
shared_entries<T> share(entries<T> made) {
  if (made.size() == 0) return nullptr;
  if (made.is_settled) sparse_work.stored_entries += static_cast<index_t>(made.size());
  return std::make_shared<entries<T>>(std::move(made));
}

template <class T>
shared_entries<T> settled_entries(const shared_entries<T>& given) {
  if (given == nullptr || given->is_settled) return given;
  entries<T> copy = *given;
  copy.settle();
  return share(std::move(copy));
}

/// Permutes; takes the diagonal of a label that `from` repeats; sums over one that `to` lacks; repeats along a new one.
/// The sums are left to be added.
template <class T>
shared_entries<T> relabel(const entries<T>& given, const leg_list& from, const leg_list& to) {
  const leg_list added = select_legs(to, from, false);
  const projection diagonal = project(from, from);
  const projection moved = project(from, to);
  const projection repeated = project(added, to);
  const index_t copies = size_of_legs(added);
  entries<T> made;
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (diagonal(given.offsets[i]) != given.offsets[i]) continue;
    const index_t offset = moved(given.offsets[i]);
    for (index_t k = 0; k < copies; ++k) made.push(offset + repeated(k), given.values[i]);
  }
  made.is_one_hot = given.is_one_hot && made.size() == 1;
  return share(std::move(made));
}

/// Contracts any number of tensors, each on the left, with one on the right that is sorted only once.
template <class T>
class contractor {
 public:
  contractor(const leg_list& left, const leg_list& right, const leg_list& result) {
    const leg_list shared = select_legs(left, right, true);
    extents_of(result);
    left_match_ = project(left, shared);
    right_match_ = project(right, shared);
    row_ = project(left, result);
    column_ = project(right, result, shared);
    sums_ = !select_legs(shared, result, false).empty();
  }

  void set_right(shared_entries<T> right) {
    right_ = std::move(right);
    matches_ = sorted_by(right_->offsets, &right_match_);
    columns_.clear();
    for (const keyed& match : matches_) columns_.push_back(column_(right_->offsets[match.place]));
  }

  /// With `pool`, the products are not added, so that those of many terms can make one sum.
  shared_entries<T> operator()(const entries<T>& left, bool pool) {
    ++sparse_work.contractions;
    const entries<T>& right = *right_;
    const std::vector<keyed> rows = sorted_by(left.offsets, &row_);
    entries<T> made;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const T& x = left.values[rows[i].place];
      const auto [first, last] = find_key(matches_, left_match_(left.offsets[rows[i].place]));
      for (std::size_t k = first; k < last; ++k) {
        const T& y = right.values[matches_[k].place];
        pile_.push(rows[i].key + columns_[k], left.is_one_hot ? y : right.is_one_hot ? x : ring_product(x, y));
      }
      // A row at a time, so that memory follows the result and not the number of products.
      if (!pool && (i + 1 == rows.size() || rows[i + 1].key != rows[i].key)) made.add_up(pile_);
    }
    made.take(pile_);
    if (!pool || !sums_) made.settle();
    made.is_one_hot = left.is_one_hot && right.is_one_hot;
    return share(std::move(made));
  }

 private:
  projection left_match_;
  projection right_match_;
  projection row_;
  projection column_;
  bool sums_ = false;
  shared_entries<T> right_;
  std::vector<keyed> matches_;
  std::vector<index_t> columns_;
  entries<T> pile_;
};

}  // namespace shapecast::detail
