// The one scatter: it folds values into the elements that a gather would read.
//
// One thread takes the values in row-major order, so the bits never vary. Long sums of floats are taken in double, and
// rounded once.
#pragma once

#include <bit>

#include "shapecast/cpu/kernel/scatter.hpp"
#include "shapecast/cpu/source/scalar.hpp"
#include "shapecast/expr/scatter.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {

/// Indices that are checked, row-major, and counted from the start.
struct scatter_indices {
  const void* data;
  index_t bytes;  // of each: as they were given, or 8
  const source* shape;
};

/// Throws if one is out of range. They stay where they lie if they can, unless `copies`.
template <class Index>
scatter_indices read_scatter_indices(source& from, index_t extent, scatter_axis where, bool copies) {
  const index_t count = from.size();
  index_t strides[max_rank];
  fill_row_major(from.extent, from.rank, sizeof(Index), strides);
  copies = copies || !from.holds_all();
  for (int axis = 0; !copies && axis < from.rank; ++axis)
    copies = from.extent[axis] > 1 && from.stride[axis] != strides[axis];
  std::byte* data = copies ? element_type_of<Index>.scratch(count) : from.data;
  if (copies) from.write_all(data);
  const auto* given = reinterpret_cast<const Index*>(data);
  if (are_within(given, count, extent)) return {given, sizeof(Index), &from};
  auto* wrapped = scratch_array<std::int64_t>(count);
  for (index_t i = 0; i < count; ++i) wrapped[i] = checked_index(read_value(given + i), extent, where);
  return {wrapped, sizeof(std::int64_t), &from};
}

/// The shape of the gather's result, and how each of its axes moves through the destination and the indices.
struct scatter_space {
  SHAPECAST_PLANNING scatter_space(const source& destination, const source& indices, scatter_axis where)
      : rank(where.along ? destination.rank : destination.rank + indices.rank - 1), axis(where.axis) {
    index_t steps[max_rank];
    fill_row_major(indices.extent, indices.rank, 1, steps);
    const int first = where.along ? 0 : axis, added = rank - destination.rank;
    for (int own = 0; own < rank; ++own) {
      const index_t indexed = own >= first && own < first + indices.rank ? indices.extent[own - first] : 1;
      index_step[own] = indexed > 1 ? steps[own - first] : 0;
      kept[own] = own < axis ? own : own > axis + added ? own - added : no_axis;
      if (kept[own] != no_axis && destination.extent[kept[own]] == 1) kept[own] = no_axis;
      extent[own] = kept[own] == no_axis ? indexed : destination.extent[kept[own]];
      if (kept[own] == no_axis) terms *= extent[own];
    }
  }

  int rank;
  int axis;
  index_t terms = 1;  // the most values that one element can get
  index_t extent[max_rank];
  index_t index_step[max_rank];
  int kept[max_rank];  // the destination's axis, or no_axis
};

/// The arrays of a scatter, over a space that is not empty.
struct scatter_sides {
  /// The first does not move, which keeps the loops in row-major order.
  strided all[4] = {};
  strided &base = all[1], &index = all[2], &values = all[3];

  SHAPECAST_PLANNING void run(scatter_function* kernel, const index_t* extents, int rank, index_t step) {
    static constexpr std::int64_t no_index = 0;
    if (index.data == nullptr) index.data = reinterpret_cast<std::byte*>(const_cast<std::int64_t*>(&no_index));
    loop_nest nest;
    plan_strided(extents, rank, all, nest);
    for_each_plane(nest, all, [&](const row_block* now) { kernel(now + 1, step, nest.extent[1], nest.extent[0]); });
  }
};

/// Runs a kernel over the space, into an array with the destination's axes. Lazy values come a tile at a time.
SHAPECAST_PLANNING inline void scatter_over(scatter_function* kernel, std::byte* base, const index_t* strides,
                                            const scatter_space& space, const scatter_indices& indices,
                                            source& values) {
  box all, read;
  all.cover(space.extent, space.rank);
  if (values.size() < all.size()) values.fetch_all();
  scatter_sides sides;
  const int missing = space.rank - values.rank;
  index_t grain[max_rank];
  bool may_cut = true;  // only one axis that brings values to the same element, or they would come out of order
  for (int axis = 0; axis < space.rank; ++axis) {
    sides.base.stride[axis] = space.kept[axis] == no_axis ? 0 : strides[space.kept[axis]];
    sides.index.stride[axis] = space.index_step[axis] * indices.bytes;
    grain[axis] = space.kept[axis] == no_axis && !may_cut ? space.extent[axis]
                  : axis < missing                        ? 1
                                                          : values.grain[axis - missing];
    may_cut = may_cut && (space.kept[axis] != no_axis || space.extent[axis] == 1);
  }
  tile_walk walk(all, grain, values.holds_all() ? PTRDIFF_MAX : tile_elements);
  do {
    const box& tile = walk.tile;
    read.cover(values.extent, values.rank);
    for (int own = 0; own < values.rank; ++own) {
      if (values.extent[own] > 1) read.set(own, tile.start[missing + own], tile.count[missing + own]);
    }
    sides.values.data = values.fetch_at(read);
    for (int own = 0; own < values.rank; ++own)
      sides.values.stride[missing + own] = values.extent[own] > 1 ? values.stride[own] : 0;
    sides.base.data = base + all.offset_of(tile, sides.base.stride);
    sides.index.data =
        static_cast<std::byte*>(const_cast<void*>(indices.data)) + all.offset_of(tile, sides.index.stride);
    sides.run(kernel, tile.count, space.rank, strides[space.axis]);
  } while (walk.next());
}

/// The type in which a long run of values is folded into a T.
template <class Reducer, class T>
struct scatter_total : std::type_identity<T> {};
template <class Reducer, class T>
requires(role_of<Reducer> == role::accumulate) struct scatter_total<Reducer, T>
    : std::type_identity<typename Reducer::template total<computed_t<T>>> {
};

/// False only if no index occurs more than `limit` times. Indices that differ by a power of two may be counted as one.
template <class Index>
bool may_recur(const Index* indices, index_t count, index_t extent, index_t limit) {
  if (!fits<std::uint32_t>(count)) return true;
  const scratch_scope scope;
  const std::uint64_t size = std::bit_ceil(static_cast<std::uint64_t>(smaller(8 * count / limit + 1, extent)));
  auto* seen = scratch_array<std::uint32_t>(static_cast<index_t>(size));
  std::fill_n(seen, size, 0);
#pragma GCC unroll 4
  for (index_t i = 0; i < count; ++i) ++seen[static_cast<std::uint64_t>(read_value(indices + i)) & (size - 1)];
  return !are_within(seen, static_cast<index_t>(size), limit + 1);
}

/// Lists the distinct indices, and writes each one's place in that list. Returns its length.
template <class Index>
index_t number_distinct(const Index* indices, index_t count, std::int64_t* distinct, std::int64_t* places) {
  const scratch_scope scope;
  // A hash table, at most half full, as one entry for each possible index could dwarf the job.
  const std::uint64_t size = std::bit_ceil(2 * static_cast<std::uint64_t>(count));
  const int shift = 64 - std::countr_zero(size);
  auto* table = scratch_array<index_t>(static_cast<index_t>(size));
  std::fill_n(table, size, -1);
  index_t found = 0;
  for (index_t i = 0; i < count; ++i) {
    const auto index = static_cast<std::int64_t>(read_value(indices + i));
    std::uint64_t at = static_cast<std::uint64_t>(index) * 0x9e3779b97f4a7c15 >> shift;
    while (table[at] >= 0 && distinct[table[at]] != index) at = (at + 1) & (size - 1);
    if (table[at] < 0) distinct[table[at] = found++] = index;
    places[i] = table[at];
  }
  return found;
}

/// Totals in scratch. They start at -0, the one value whose addition changes nothing.
template <class Total>
std::byte* blank_totals(index_t count) {
  auto* totals = scratch_array<Total>(count);
  std::uninitialized_fill_n(totals, count, -Total{});
  return reinterpret_cast<std::byte*>(totals);
}

/// Folds each value, a From, into the element of `destination` that the gather would read in its place. The values
/// broadcast to that gather's shape, and do not overlap the destination. Scratch comes from the caller's scope, in
/// proportion to the values.
template <class Reducer, class T, class From, class Index>
SHAPECAST_NOINLINE void scatter_into(const source& destination, scatter_axis where, scatter_indices indices,
                                     source& values) {
  const scatter_space space(destination, *indices.shape, where);
  const index_t size = product(space.extent, space.rank);
  if (size == 0) return;
  using Narrow = std::conditional_t<sizeof(Index) == 8, std::int64_t, unsigned_of_size<sizeof(Index)>>;
  const auto with_indices = [&](auto use) {
    return indices.bytes == sizeof(Narrow) ? use(static_cast<const Narrow*>(indices.data))
                                           : use(static_cast<const std::int64_t*>(indices.data));
  };
  const auto fold_into_array = [&]<class To>(std::type_identity<To>, std::byte* base, const index_t* strides) {
    scatter_over(with_indices([]<class I>(const I*) { return &scatter_rows<Reducer, To, From, I>; }), base, strides,
                 space, indices, values);
  };

  using total = typename scatter_total<Reducer, T>::type;
  if constexpr (!std::is_same_v<total, T>) {
    const index_t extent = destination.extent[where.axis], count = indices.shape->size();
    constexpr index_t limit = half_float<T> ? 1 : run_limit<T, total>;
    // Counting the indices is cheap beside rows of values, but for single ones it costs as much as totals do.
    const bool is_crowded = space.terms > (size / count < short_row / 2 ? 2 : limit) * extent;
    if (space.terms > limit &&
        (is_crowded || with_indices([&](const auto* all) { return may_recur(all, count, extent, limit); }))) {
      box kept;
      kept.cover(destination.extent, destination.rank);
      scatter_sides back;
      back.base.data = destination.data;
      std::copy_n(destination.stride, kept.rank, back.base.stride);
      if (extent > 4 * count) {  // totals only for the indices that occur
        auto* distinct = scratch_array<std::int64_t>(2 * count);
        kept.count[where.axis] =
            with_indices([&](const auto* all) { return number_distinct(all, count, distinct, distinct + count); });
        indices = {distinct + count, sizeof(std::int64_t), indices.shape};
        back.index.data = reinterpret_cast<std::byte*>(distinct);
        back.index.stride[where.axis] = sizeof(std::int64_t);
        back.base.stride[where.axis] = 0;
      }
      back.values.data = blank_totals<total>(kept.size());
      fill_row_major(kept.count, kept.rank, sizeof(total), back.values.stride);
      fold_into_array(std::type_identity<total>{}, back.values.data, back.values.stride);
      return back.run(scatter_rows<Reducer, T, total, std::int64_t>, kept.count, kept.rank,
                      destination.stride[where.axis]);
    }
  }
  fold_into_array(std::type_identity<T>{}, destination.data, destination.stride);
}

/// The same for a view that repeats elements, such as a sliding window. The view starts at element `first` of the
/// `size` contiguous ones, and has these extents and strides, in elements. The values are row-major.
template <class Sum, class T>
SHAPECAST_NOINLINE void scatter_strided(T* destination, index_t size, index_t first, const index_t* extents,
                                        const index_t* strides, int rank, const T* values) {
  if (product(extents, rank) == 0) return;
  const scratch_scope scope;
  using total = typename scatter_total<Sum, T>::type;
  constexpr bool widens = !std::is_same_v<total, T>;
  constexpr index_t bytes = sizeof(total);
  std::byte* totals = widens ? blank_totals<total>(size) : reinterpret_cast<std::byte*>(destination);
  scatter_sides sides;
  sides.base.data = totals + first * bytes;
  sides.values.data = reinterpret_cast<std::byte*>(const_cast<T*>(values));
  fill_row_major(extents, rank, sizeof(T), sides.values.stride);
  for (int axis = 0; axis < rank; ++axis) sides.base.stride[axis] = extents[axis] > 1 ? strides[axis] * bytes : 0;
  sides.run(scatter_rows<Sum, total, T, std::int64_t>, extents, rank, 0);
  if constexpr (widens) fold_run_into<Sum>(destination, reinterpret_cast<const total*>(totals), size);
}

class scatter_source final : public source {
 public:
  using fold_function = void(const source&, scatter_axis, scatter_indices, source&);

  SHAPECAST_PLANNING scatter_source(source& base, scatter_axis where, scatter_indices indices, source& values,
                                    bool streams, fold_function* fold)
      : source("scatter", base.type, base.extent, base.rank),
        sources_{&base, &values},
        where_(where),
        indices_(indices),
        streams_(streams),
        fold_(fold) {
    parts = sources_;
    part_count = 2;
    indivisible = first_axes(rank);
    std::copy_n(extent, rank, grain);
  }

  SHAPECAST_PLANNING void produce(const box& region, std::byte* out, const index_t* strides) override {
    sources_[0]->write(region, out, strides);
    if (!streams_) sources_[1]->fetch_all();
    memory_source result(type, out, extent, nullptr, rank);
    std::copy_n(strides, rank, result.stride);
    fold_(result, where_, indices_, *sources_[1]);
  }

 private:
  source* sources_[2];
  scatter_axis where_;
  scatter_indices indices_;
  bool streams_;
  fold_function* fold_;
};

/// Whether a node's elements may be computed a tile at a time, between writes: no bits depend on the tiles, and nothing
/// throws.
template <class Node>
inline constexpr bool streams_into_scatter = Node::traits.direct && !Node::traits.observable;

template <class Reducer, class Space, class Base, class Indices, class Values>
source& make_source(const scatter_node<Reducer, Space, Base, Indices, Values>& node, context& shared) {
  using Index = value_of<Indices>;
  source& positions = make_source(node.positions(), shared);
  const checked_indices& checked = shared.read_once([&] {
    const auto read = read_scatter_indices<Index>(positions, node.extent(node.where.axis), node.where, false);
    return checked_indices{read.data, read.bytes};
  });
  const scatter_indices indices{checked.data, checked.bytes, &positions};
  source& base = make_source(node.base(), shared);
  return *scratch_new<scatter_source>(base, node.where, indices, operand_source(node.values(), shared),
                                      streams_into_scatter<Values>,
                                      scatter_into<Reducer, value_of<Base>, value_of<Values>, Index>);
}

}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
