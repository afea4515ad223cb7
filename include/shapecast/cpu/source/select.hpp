// Keeps the best k elements of each fibre while an operand streams past: top_k, argmin and argmax.
#pragma once

#include <algorithm>

#include "shapecast/cpu/source/reduce.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {

/// An order on values, from the best. NanFirst: NaN is better than any number, and otherwise worse.
template <bool Descending, bool NanFirst>
struct value_order {
  template <class T>
  SHAPECAST_INLINE static constexpr bool before(const T& a, const T& b) {
    if constexpr (std::is_floating_point_v<T>) {
      if (a != a || b != b) return NanFirst ? b == b : a == a;
    }
    return Descending ? b < a : a < b;
  }

  /// False only in the lanes where `a` is certainly not before `b`.
  template <class V>
  SHAPECAST_INLINE static auto may_be_before(const V& a, const V& b) {
    return simd::bit_not(Descending ? simd::le(a, b) : simd::le(b, a));
  }
};

/// The running selections of one tile of fibres. Each is a heap with its worst entry on top.
template <class T, class Order>
class selection {
 public:
  explicit selection(index_t k) : k_(k) {}

  /// Selects along `axis` for a tile, which covers that axis. Fibres are then numbered in row-major order.
  void run(source& from, const box& tile, int axis) {
    index_t fibres[max_rank];
    for (int own = 0; own < tile.rank; ++own) fibres[own] = own == axis ? 1 : tile.count[own];
    const index_t count = product(fibres, tile.rank);
    heaps_ = reinterpret_cast<entry*>(entries_.reserve(element_type_of<entry>, count * k_));
    worst_ = reinterpret_cast<T*>(worsts_.reserve(element_type_of<T>, count));

    strided sides[2];
    fill_row_major(fibres, tile.rank, sizeof(T), sides[1].stride);
    sides[1].data = reinterpret_cast<std::byte*>(worst_);
    const index_t chunk = from.data != nullptr && from.held.holds(tile)
                              ? tile.count[axis]
                              : larger(from.grain[axis], 4 * tile_elements / count);
    box piece;
    piece.copy(tile);
    for (index_t first = 0; first < tile.count[axis]; first += chunk) {
      piece.set(axis, first, smaller(chunk, tile.count[axis] - first));
      sides[0].data = from.fetch_at(piece);
      for (int own = 0; own < tile.rank; ++own) sides[0].stride[own] = from.stride[own];
      loop_nest nest;
      plan_strided(fibres, tile.rank, sides, nest);
      for_each_plane(nest, sides, [&](const row_block* now) {
        for (index_t row = 0; row < nest.extent[1]; ++row) {
          take({now[0].at<std::byte>(row), from.stride[axis], now[0].step}, now[1].at<T>(row) - worst_,
               now[1].step / index_t{sizeof(T)}, nest.extent[0], first, piece.count[axis]);
        }
      });
    }
    for (index_t fibre = 0; k_ > 1 && fibre < count; ++fibre)
      std::sort_heap(heaps_ + fibre * k_, heaps_ + (fibre + 1) * k_, better);
  }

  /// Writes the values or the positions of the tile last run, where each fibre has k entries.
  void write(bool positions, const box& tile, int axis, std::byte* out, const index_t* strides) const {
    index_t counts[max_rank];
    index_t steps[max_rank];
    for (int own = 0; own < tile.rank; ++own) counts[own] = own == axis ? 1 : tile.count[own];
    fill_row_major(counts, tile.rank, k_ * index_t{sizeof(entry)}, steps);
    counts[axis] = k_;
    steps[axis] = sizeof(entry);
    const void* first = positions ? static_cast<const void*>(&heaps_->position) : std::addressof(heaps_->value);
    copy_array(positions ? element_type_of<std::int64_t> : element_type_of<T>, counts, tile.rank, out, strides,
               static_cast<const std::byte*>(first), steps);
  }

 private:
  struct entry {
    T value;
    std::int64_t position;
  };
  static constexpr auto better = [](const entry& a, const entry& b) {
    return Order::before(a.value, b.value) || (!Order::before(b.value, a.value) && a.position < b.position);
  };

  SHAPECAST_INLINE void offer(index_t fibre, const T& value, index_t position) {
    if (position >= k_ && !Order::before(value, worst_[fibre])) return;
    entry* heap = heaps_ + fibre * k_;
    k_ == 1 ? void(*heap = {value, position}) : insert(heap, {value, position});
    worst_[fibre] = heap->value;
  }

  SHAPECAST_NOINLINE void insert(entry* heap, const entry& fresh) const {
    const index_t size = smaller(fresh.position + 1, k_);
    if (fresh.position >= k_) std::pop_heap(heap, heap + size, better);
    heap[size - 1] = fresh;
    std::push_heap(heap, heap + size, better);
  }

  /// Each row of `in` is a fibre. A vector comparison with the worst so far rules out most elements.
  void take(row_block in, index_t first_fibre, index_t fibre_step, index_t fibres, index_t first, index_t length) {
    const auto offer_all = [&](index_t fibre, index_t fibre_end, index_t i, index_t end) SHAPECAST_LAMBDA_INLINE {
      for (; fibre < fibre_end; ++fibre) {
        for (index_t at = i; at < end; ++at)
          offer(first_fibre + fibre * fibre_step, read_value(in.at<const T>(fibre, at)), first + at);
      }
    };
    index_t fibre = 0;
    if constexpr (simd::packable<T>) {
      using abi = simd::abi<simd::register_bytes / int{sizeof(T)}, sizeof(T), 2>;
      const index_t filling = smaller(length, larger(k_ - first, 0));
      if (in.step == sizeof(T)) {
        for (; fibre < fibres; ++fibre) {
          index_t i = filling;
          offer_all(fibre, fibre + 1, 0, i);
          for (; i + abi::size <= length; i += abi::size) {
            const auto worst = simd::splat<abi>(worst_[first_fibre + fibre * fibre_step]);
            if (simd::any(Order::may_be_before(simd::load<abi>(in.at<const T>(fibre, i)), worst)))
              offer_all(fibre, fibre + 1, i, i + abi::size);
          }
          offer_all(fibre, fibre + 1, i, length);
        }
      } else if (in.row_step == sizeof(T) && fibre_step == 1) {
        const index_t packed = fibres / abi::size * abi::size;
        for (index_t i = 0; i < length; ++i) {
          for (fibre = 0; fibre < packed; fibre += abi::size) {
            if (i < filling || simd::any(Order::may_be_before(simd::load<abi>(in.at<const T>(fibre, i)),
                                                              simd::load<abi>(worst_ + first_fibre + fibre)))) {
              offer_all(fibre, fibre + abi::size, i, i + 1);
            }
          }
        }
      }
    }
    offer_all(fibre, fibres, 0, length);
  }

  index_t k_;
  entry* heaps_ = nullptr;
  T* worst_ = nullptr;
  tile_buffer entries_;
  tile_buffer worsts_;
};

/// The extents of the tiles of fibres in a region. Each tile covers `axis`, whatever the region's extent there.
SHAPECAST_PLANNING inline void plan_fibre_tile(const source& from, box& region, int axis, index_t budget,
                                               index_t* tile) {
  index_t grain[max_rank];
  for (int own = 0; own < from.rank; ++own) grain[own] = larger(from.grain[own], own == from.rank - 1 ? 64 : 1);
  region.set(axis, 0, 1);
  plan_tile(region, grain, larger(budget, 1), tile);
  region.count[axis] = tile[axis] = from.extent[axis];
}

/// How many fibres make a tile, if a chunk of each is in cache at once.
inline index_t fibres_per_tile(const source& from, int axis, index_t k) {
  return tile_elements / larger(k, axis == from.rank - 1 ? from.extent[axis] : 16);
}

template <class T, class Order>
class search_source final : public source {
 public:
  search_source(source& child, int axis, const index_t* extents, int given_rank)
      : source("search", element_type_of<std::int64_t>, extents, given_rank), child_(&child), axis_(axis) {
    parts = &child_;
    part_count = 1;
    keeps_first_part = true;
    effort = child.size();
    for (int own = 0; own < child.rank; ++own) {
      if (own != axis) grain[own_axis(own)] = larger(child.grain[own], own == child.rank - 1 ? 64 : 1);
    }
  }

  SHAPECAST_PLANNING void produce(const box& region, std::byte* out, const index_t* strides) override {
    box fibres;
    fibres.cover(child_->extent, child_->rank);
    index_t steps[max_rank];
    for (int own = 0; own < fibres.rank; ++own) {
      if (own != axis_) fibres.set(own, region.start[own_axis(own)], region.count[own_axis(own)]);
      steps[own] = own == axis_ ? 0 : strides[own_axis(own)];
    }
    index_t tile[max_rank];
    index_t own_tile[max_rank];
    plan_fibre_tile(*child_, fibres, axis_, fibres_per_tile(*child_, axis_, 1), tile);
    for (int own = 0; own < fibres.rank; ++own) {
      if (own != axis_ || rank == fibres.rank) own_tile[own_axis(own)] = tile[own];
    }
    if (was_split(region, out, strides, own_tile)) return;
    tile_walk walk(fibres, tile, 1);
    do {
      best_.run(*child_, walk.tile, axis_);
      best_.write(true, walk.tile, axis_, out + fibres.offset_of(walk.tile, steps), steps);
    } while (walk.next());
  }

  SHAPECAST_PLANNING void follow(const source& shared, axis_labels labels) override {
    int followed[max_rank];
    for (int own = 0; own < child_->rank; ++own) followed[own] = own == axis_ ? no_axis : labels[own_axis(own)];
    child_->follow(shared, followed);
  }

 private:
  int own_axis(int child_axis) const { return child_axis > axis_ && rank < child_->rank ? child_axis - 1 : child_axis; }

  source* child_;
  int axis_;
  selection<T, Order> best_{1};
};

template <class S, class Order, index_t Span, class Child>
source& make_source(const search_node<S, Order, Span, Child>& node, context& shared) {
  return *scratch_new<search_source<value_of<Child>, Order>>(make_source(node.child, shared), node.axis,
                                                             extents_of(node.shape()).data(), node.rank());
}

template <class S, class Order, index_t Span, class Child>
constexpr std::int64_t element_at(const search_node<S, Order, Span, Child>& node, const index_t* end) {
  value_of<Child> best{};
  std::int64_t found = 0;
  for_each_reduced<Span>(node, only(node.axis), end, [&](index_t position, const value_of<Child>& x) {
    if (position > 0 && !Order::before(x, best)) return;
    best = x;
    found = position;
  });
  return found;
}

template <class S, class Order, index_t Span, class Child, class T>
SHAPECAST_INLINE void compute_from(const search_node<S, Order, Span, Child>& node, std::int64_t* out,
                                   const T* operand) {
  const split_extents from = split_at<shape_of<Child>>(node.axis);
  for (index_t slab = 0; slab < from.before; ++slab) {
    for (index_t fibre = 0; fibre < from.after; ++fibre) {
      const T* first = operand + slab * Span * from.after + fibre;
      T best = read_value(first);
      index_t found = 0, at = 1;
      const auto search_to = [&](index_t end) SHAPECAST_LAMBDA_INLINE {
        for (; at < end; ++at) {
          if (const T x = read_value(first + at * from.after); Order::before(x, best)) best = x, found = at;
        }
      };
      if constexpr (simd::packable<T>) {
        using abi = simd::abi<simd::register_bytes / int{sizeof(T)}, sizeof(T), 1>;
        while (Span >= 4 * abi::size && from.after == 1 && at + abi::size <= Span) {
          const bool may_win = simd::any(Order::may_be_before(simd::load<abi>(first + at), simd::splat<abi>(best)));
          may_win ? search_to(at + abi::size) : void(at += abi::size);
        }
      }
      search_to(Span);
      write_value(out + slab * from.after + fibre, std::int64_t{found});
    }
  }
}

/// How many tiles of fibres `select_best` has. The source is not empty.
inline index_t selection_tiles(const source& from, int axis, index_t k) {
  box all;
  all.cover(from.extent, from.rank);
  index_t tile[max_rank];
  plan_fibre_tile(from, all, axis, fibres_per_tile(from, axis, k), tile);
  return tile_walk(all, tile, 1).count();
}

/// Fills some tiles of row-major `values` and `positions`, whose extent on `axis` is k.
template <class Order, class T>
struct select_best {
  void operator()(source* from, index_t first, index_t last) const {
    box all;
    all.cover(from->extent, from->rank);
    all.count[axis] = k;
    index_t steps[2][max_rank];
    fill_row_major(all.count, all.rank, sizeof(T), steps[0]);
    fill_row_major(all.count, all.rank, sizeof(std::int64_t), steps[1]);
    index_t extents[max_rank];
    plan_fibre_tile(*from, all, axis, fibres_per_tile(*from, axis, k), extents);
    selection<T, Order> best(k);
    tile_walk walk(all, extents, 1);
    for (walk.jump(first); first < last; ++first, walk.next()) {
      const box& tile = walk.tile;
      best.run(*from, tile, axis);
      best.write(false, tile, axis, reinterpret_cast<std::byte*>(values) + all.offset_of(tile, steps[0]), steps[0]);
      best.write(true, tile, axis, reinterpret_cast<std::byte*>(positions) + all.offset_of(tile, steps[1]), steps[1]);
    }
  }

  int axis;
  index_t k;
  T* values;
  std::int64_t* positions;
};

struct on_one_thread {
  template <class Node, class Select>
  void operator()(const Node& node, int axis, index_t k, const Select& select) const {
    context shared;
    source& root = make_source(node, shared);
    if (root.size() > 0 && k > 0) select(&root, 0, selection_tiles(root, axis, k));
  }
};

}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
