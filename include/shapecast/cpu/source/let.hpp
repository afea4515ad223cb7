// Evaluates a let: a tile of the value is computed, and then the tile of the body that reads it.
#pragma once

#include "shapecast/cpu/driver/vtable.hpp"
#include "shapecast/expr/let.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {

/// The value as its readers see it. What one of them was given stays valid until the let moves on.
class shared_source final : public source {
 public:
  SHAPECAST_PLANNING shared_source(source& computed, context& shared)
      : source("shared value", computed.type, computed.extent, computed.rank), value(computed) {
    if (shared.spent_values == nullptr && !shared.is_worker_copy)
      shared.spent_values = scratch_new<shared_source*>(nullptr);
    spent_ = shared.spent_values;
    is_shared = true;
    for (int& label : followed) label = unread;
  }

  SHAPECAST_PLANNING void produce(const box& region, std::byte* out, const index_t* strides) override {
    value.write(region, out, strides);
  }

  SHAPECAST_PLANNING void move_to(const box& window) {
    if (data != nullptr && held.holds(window)) return;
    box wanted;
    wanted.copy(window);
    wanted.size() == size() || is_repeating(wanted) ? load_all() : load(wanted, window_);
  }

  /// A reader that strays outside the window gets every element, in a buffer of its own.
  void fetch(box& wanted) override {
    if (data == nullptr || !held.holds(wanted)) load_all();
  }

  SHAPECAST_PLANNING void follow(const source& shared, axis_labels labels) override {
    for (int axis = 0; &shared == this && axis < rank; ++axis) {
      followed[axis] = followed[axis] == unread || followed[axis] == labels[axis] ? labels[axis] : no_axis;
    }
  }

  static constexpr int unread = -2;
  source& value;
  int followed[max_rank];
  int readers = 1;  // that may still ask for it. The let counts as one until its body is made.

 private:
  SHAPECAST_PLANNING void load_all() {
    value.prepare();
    for (shared_source** link = spent_; link != nullptr && *link != nullptr; link = &(*link)->next_spent_) {
      if (&(*link)->type != &type || (*link)->all_.capacity() < size()) continue;
      all_ = std::exchange(*link, (*link)->next_spent_)->all_;
      break;
    }
    box all;
    all.cover(extent, rank);
    load(all, all_);
    if (spent_ != nullptr) finish(value);
  }

  /// Notes that a source has done its work, and so frees each value that only it had left to read.
  SHAPECAST_PLANNING void finish(source& done) {
    if (done.is_shared) {
      auto& read = static_cast<shared_source&>(done);
      if (--read.readers == 0) read.next_spent_ = std::exchange(*spent_, &read);
    } else if (!std::exchange(done.is_finished, true)) {
      for (int k = 1; done.inner != nullptr && k < done.inner->count; ++k) {
        if (done.inner->operands[k].from != nullptr) finish(*done.inner->operands[k].from);
      }
      for (int i = 0; i < done.part_count; ++i) finish(*done.parts[i]);
    }
  }

  shared_source** spent_;
  shared_source* next_spent_ = nullptr;
  tile_buffer window_;
  tile_buffer all_;
};

struct let_binding {
  let_id id;
  shared_source* value;
  const let_binding* outer;
};

class let_source final : public source {
 public:
  SHAPECAST_PLANNING let_source(shared_source& value, source& body)
      : source("let", body.type, body.extent, body.rank), shared(value), sources_{&value.value, &body} {
    parts = sources_;
    part_count = 2;
    keeps_first_part = true;
    int own[max_rank];
    for (int axis = 0; axis < rank; ++axis) own[axis] = axis;
    body.follow(shared, own);

    // Tiles go in row-major order, so the value can follow them only up to the first axis that it does not follow.
    int tiled = 0;
    for (; tiled < rank; ++tiled) {
      bool follows = extent[tiled] == 1;
      for (int axis = 0; axis < shared.rank; ++axis) follows = follows || shared.followed[axis] == tiled;
      if (!follows) break;
    }
    index_t per_tile = 1;
    for (int axis = 0; axis < rank; ++axis) grain[axis] = axis < tiled ? body.grain[axis] : extent[axis];
    for (int axis = 0; axis < shared.rank; ++axis) {
      int& label = shared.followed[axis];
      is_read_ = is_read_ || label != shared_source::unread;
      if (label < 0 || label >= tiled || contains(shared.value.indivisible, axis)) label = no_axis;
      if (label == no_axis) per_tile *= shared.extent[axis];
      if (label != no_axis) grain[label] = larger(grain[label], shared.value.grain[axis]);
    }
    // The budget counts elements of the result, which may be far fewer than the value's.
    const index_t untiled = larger(product(extent + tiled, rank - tiled), 1);
    budget_ = larger(tile_elements / larger(per_tile / untiled, 1), 1);
  }

  SHAPECAST_PLANNING void produce(const box& region, std::byte* out, const index_t* strides) override {
    if (was_split(region, out, strides, grain, budget_)) return;
    tile_walk walk(region, grain, budget_);
    do {
      std::byte* first = out + region.offset_of(walk.tile, strides);
      box window;
      window.cover(shared.extent, shared.rank);
      for (int axis = 0; axis < shared.rank; ++axis) {
        const int label = shared.followed[axis];
        if (label != no_axis) window.set(axis, walk.tile.start[label], walk.tile.count[label]);
      }
      if (is_read_ && window.size() > 0) shared.move_to(window);
      sources_[1]->write(walk.tile, first, strides);
    } while (walk.next());
  }

  SHAPECAST_PLANNING void prepare() override {
    box all;
    all.cover(shared.extent, shared.rank);
    bool is_whole = is_read_ && all.size() > 0;
    for (int axis = 0; axis < shared.rank; ++axis) is_whole = is_whole && shared.followed[axis] == no_axis;
    if (!is_whole) return;
    shared.move_to(all);
    sources_[1]->prepare();
  }

  SHAPECAST_PLANNING void follow(const source& outer, axis_labels labels) override {
    int through[max_rank];
    for (int axis = 0; axis < shared.rank; ++axis)
      through[axis] = shared.followed[axis] == no_axis ? no_axis : labels[shared.followed[axis]];
    sources_[0]->follow(outer, through);
    sources_[1]->follow(outer, labels);
  }

  shared_source& shared;

 private:
  source* sources_[2];
  index_t budget_;
  bool is_read_ = false;
};

/// If a let has a row program, its parts need none of their own.
template <class Let, class Part>
source& make_part_source(const Part& part, context& shared) {
  if constexpr (has_row_kernel<Let> && has_row_kernel<Part>) {
    return make_source<false>(part, shared);
  } else {
    return make_source(part, shared);
  }
}

template <class Value, class Body>
source& make_let_source(const let_node<Value, Body>& node, context& shared) {
  using node_type = let_node<Value, Body>;
  const let_binding binding{
      node.id, scratch_new<shared_source>(make_part_source<node_type>(node.value, shared), shared), shared.lets};
  shared.lets = &binding;
  source& body = make_part_source<node_type>(node.body, shared);
  shared.lets = binding.outer;
  --binding.value->readers;
  return *scratch_new<let_source>(*binding.value, body);
}

/// A let of a run-time shape whose function is running. Its value can be evaluated from inside, as by `eval` or a check
/// of indices.
class open_let {
 public:
  template <class Value>
  open_let(let_id id, const Value& value)
      : id_(id), value_(&value), outer_(innermost()), make_(make_erased_source<Value>) {
    innermost() = this;
  }
  open_let(const open_let&) = delete;
  open_let& operator=(const open_let&) = delete;
  ~open_let() { innermost() = outer_; }

  SHAPECAST_PLANNING static source& find(let_id id, context& shared) {
    for (const open_let* open = innermost(); open != nullptr; open = open->outer_) {
      if (open->id_ == id) return open->make_(open->value_, shared);
    }
    fail_outside_let();
  }

 private:
  static const open_let*& innermost() {
    static constinit thread_local const open_let* current = nullptr;
    return current;
  }

  let_id id_;
  const void* value_;
  const open_let* outer_;
  source& (*make_)(const void*, context&);
};

SHAPECAST_PLANNING inline source* find_binding(let_id id, const context& shared) {
  for (const let_binding* bound = shared.lets; bound != nullptr; bound = bound->outer) {
    if (bound->id != id) continue;
    ++bound->value->readers;
    return bound->value;
  }
  return nullptr;
}

template <class S, class T, bool Traced>
source& make_source(const name_node<S, T, Traced>& node, context& shared) {
  if (source* bound = find_binding(node.id, shared)) return *bound;
  if (!static_shape<S> && !is_address(node.id)) return open_let::find(node.id, shared);
  const let_frame& frame = node.frame();
  std::byte* computed = frame.write != nullptr ? element_type_of<T>.scratch(node.size()) : nullptr;
  if (computed != nullptr) frame.write(frame.value, computed);
  if (computed == nullptr) shared.note(range_of(frame.elements, node.nbytes()));
  return *scratch_new<memory_source>(element_type_of<T>, computed != nullptr ? computed : frame.elements,
                                     extents_of(node.shape()).data(), nullptr, node.rank());
}

}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
