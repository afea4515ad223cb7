// Labelled axes, and how a row-major offset along some of them becomes an offset along others.
#pragma once

#include <algorithm>
#include <vector>

#include "shapecast/shape/text.hpp"

/// In place of `inline`, for index work. The containers that it uses are then compiled only by programs that call it.
#define SHAPECAST_ON_DEMAND template <class = void>

namespace shapecast::detail {

/// An axis, and the index that runs along it.
struct leg {
  int label = 0;
  index_t extent = 0;

  bool operator==(const leg&) const = default;
};
using leg_list = std::vector<leg>;

/// What lies ahead of one term of a product, in entries of a dense tensor.
struct outlook {
  double final_size = 0;  // the fewest that contraction will cut it to, with all the copies that other sums make
  double peak_size = 0;   // the most that it grows to on the way
};

/// The first leg with this label, or null.
SHAPECAST_ON_DEMAND const leg* find_leg(const leg_list& legs, int label) {
  for (const leg& own : legs) {
    if (own.label == label) return &own;
  }
  return nullptr;
}

/// Each label once, of those that `others` has, or of those that it lacks.
SHAPECAST_ON_DEMAND leg_list select_legs(const leg_list& legs, const leg_list& others, bool shared) {
  leg_list chosen;
  for (const leg& own : legs) {
    if ((find_leg(others, own.label) != nullptr) == shared && find_leg(chosen, own.label) == nullptr)
      chosen.push_back(own);
  }
  return chosen;
}

/// Throws unless the legs make a valid shape.
SHAPECAST_ON_DEMAND index_array<> extents_of(const leg_list& legs) {
  check_rank(static_cast<index_t>(legs.size()));
  index_array<> extents;
  for (const leg& own : legs) extents.push_back(own.extent);
  check_size({extents.data(), extents.size()});
  return extents;
}

SHAPECAST_ON_DEMAND index_t size_of_legs(const leg_list& legs) {
  const index_array<> extents = extents_of(legs);
  return product(extents.data(), extents.size());
}

/// The legs of an operand that broadcasts, labelled from the end. A unit axis moves no offset, and so needs none.
SHAPECAST_ON_DEMAND leg_list broadcast_legs(const index_t* extents, int rank) {
  leg_list legs;
  for (int axis = 0; axis < rank; ++axis) {
    if (extents[axis] != 1) legs.push_back({axis - rank, extents[axis]});
  }
  return legs;
}

/// Carries each index of an offset over to the axes that have its label.
struct projection {
  int rank = 0;
  index_t extent[max_rank] = {};
  index_t weight[max_rank] = {};

  index_t operator()(index_t offset) const {
    index_t total = 0;
    for (int axis = rank - 1; offset != 0; offset /= extent[axis--]) total += offset % extent[axis] * weight[axis];
    return total;
  }
};

/// It reads the first axis of each label that is not in `ignored`.
SHAPECAST_ON_DEMAND projection project(const leg_list& from, const leg_list& to, const leg_list& ignored = {}) {
  projection made;
  for (const leg& own : from) {
    const bool is_read = find_leg(from, own.label) == &own && find_leg(ignored, own.label) == nullptr;
    index_t stride = 1;
    for (std::size_t axis = to.size(); is_read && axis-- > 0; stride *= to[axis].extent) {
      if (to[axis].label == own.label) made.weight[made.rank] += stride;
    }
    made.extent[made.rank++] = own.extent;
  }
  return made;
}

/// An entry's place in its list, under a key to sort by.
struct keyed {
  index_t key = 0;
  std::size_t place = 0;
};

/// Equal keys keep their order, so that sums do not depend on the standard library.
SHAPECAST_ON_DEMAND void sort_keys(std::vector<keyed>& keys) {
  const auto before = [](const keyed& a, const keyed& b) { return a.key != b.key ? a.key < b.key : a.place < b.place; };
  if (!std::is_sorted(keys.begin(), keys.end(), before)) std::sort(keys.begin(), keys.end(), before);
}

/// With no projection, the keys are the offsets.
SHAPECAST_ON_DEMAND std::vector<keyed> sorted_by(const std::vector<index_t>& offsets, const projection* key = nullptr) {
  std::vector<keyed> keys(offsets.size());
  for (std::size_t i = 0; i < offsets.size(); ++i) keys[i] = {key != nullptr ? (*key)(offsets[i]) : offsets[i], i};
  sort_keys(keys);
  return keys;
}

/// The places, from and up to, of a key among sorted ones.
SHAPECAST_ON_DEMAND std::pair<std::size_t, std::size_t> find_key(const std::vector<keyed>& keys, index_t key) {
  const auto first = std::partition_point(keys.begin(), keys.end(), [&](const keyed& k) { return k.key < key; });
  const auto last = std::partition_point(first, keys.end(), [&](const keyed& k) { return k.key == key; });
  return {static_cast<std::size_t>(first - keys.begin()), static_cast<std::size_t>(last - keys.begin())};
}

}  // namespace shapecast::detail
