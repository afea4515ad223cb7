// A statement as data: its nodes, each once, with no C++ types left in them. A `let` is only a node with several users.
#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "shapecast/cuda/indices.hpp"
#include "shapecast/expr/gather.hpp"
#include "shapecast/memory/strides.hpp"

namespace shapecast::detail::gpu {

class journal;

/// What the planner looks for among operations and reducers.
enum class meaning { other, add, multiply, square, convert, gelu_tanh, extreme };

/// An element-wise operation, with its types erased.
struct operation {
  const char* pattern = nullptr;  // for code::define; or else:
  int (*apply)(code& into, const int* operands) = nullptr;
  cost weight = cost::cheap;
  meaning means = meaning::other;
  /// Writes the cotangent of operand `which`, or returns none. `given` is the result's cotangent, it, and its operands.
  int (*pull)(journal& into, int which, const int* given) = nullptr;

  int operator()(code& into, dtype type, const list<int>& operands) const {
    return pattern != nullptr ? into.define(type, pattern, operands) : apply(into, operands.data());
  }
};

inline constexpr operation conversion{.pattern = "convert<$>(@)", .means = meaning::convert};
inline constexpr operation addition{.pattern = "add(@, @)", .means = meaning::add};
inline constexpr operation multiplication{.pattern = "mul(@, @)", .means = meaning::multiply};

/// A reducer, with its types erased.
struct folder {
  dtype type;
  element_bits (*identity)();
  const operation* step;
  const operation* merge;
  const folder& (*wide)();  // merges totals, of a type that may be wider
  meaning means;
  bool stops_gradient;
  int (*pull)(journal& into, int which, const int* given);  // a user's rule
};

/// Beside each kind are its operands, and then its numbers.
enum class node_kind {
  memory,   // ; buffer, offset, the destinations that it overlaps, the buffer's misalignment, strides...
  scalar,   // ; which
  literal,  // ; four 32-bit words
  iota,     // ; the first value
  map,      // any, which broadcast
  view,     // source; its index at the origin..., then triples of an axis, an axis of the source and a step
  reshape,  // source
  take,     // source, indices; axis, whether along
  window,   // source, fill; pad_mode, origin...
  join,     // pieces; axis
  reduce,   // source; the set of axes. The result has the other axes, and any of extent 1.
  partial,  // the same, split along a new first axis, and giving totals
  scan,     // source; axis
  argsort,  // source; axis
  // Its table names the atomic function, if any. Unless it is whole, only the elements at those places are ever read.
  scatter,  // base, values, a rearrangement of base that says where they go; whether it is whole
  // The step is a formula of rank 0, whose arguments are the state and then an element of each input.
  recurrence,  // step, the first state with the axis kept, inputs...; axis
  argument,    // ; which
  // The rest are only in a journal. reader.hpp makes them of the above.
  existing,
  stretch,
  stop,
  parameter,
  gradient,
  search,
  sort,
  quantile,
  finish,
  einsum_step,
  attention,
  output
};

/// Where a node's elements lie.
struct layout {
  int buffer = none;
  amount offset;
  amounts strides;
  axis_set overlaps = 0;  // destinations

  linear at(const position& index) const {
    linear sum = offset;
    for (int axis = 0; axis < strides.count(); ++axis) sum = sum.plus(index[axis], strides[axis]);
    return sum;
  }
};

struct node {
  node_kind kind = node_kind::memory;
  dtype type = dtype::b8;
  const void* table = nullptr;
  list<int> operands;
  amounts shape;
  amounts numbers;

  bool traced = false;
  int users = 0;
  bool is_plain_sum = false;  // cuBLASLt has declined it
  std::optional<layout> stored = std::nullopt;
  /// If there is a `pull`, a cotangent goes by that to the `inputs`, and not to the operands.
  list<int> inputs = {};
  std::function<int(int which, int given)> pull = nullptr;

  int rank() const { return shape.count(); }
  index_t size() const { return size_of(shape).value; }
  int axis() const { return static_cast<int>(numbers[0].value); }
  axis_set reduced() const { return static_cast<axis_set>(numbers[0].value); }
  const operation& op() const { return *static_cast<const operation*>(table); }
  const folder& fold() const { return *static_cast<const folder*>(table); }
  bool is(meaning wanted) const { return kind == node_kind::map && op().means == wanted; }
};

/// One step along `axis` of a view is `step` along the axis `from` of its source.
struct view_step {
  int axis, from;
  amount step;
};

inline amounts literal_words(const element_bits& bits) {
  amounts words;
  for (int k = 0; k < 4; ++k) words.push_back(static_cast<index_t>(bits.words[k / 2] >> k % 2 * 32 & UINT32_MAX));
  return words;
}

struct buffer {
  index_t misalignment = 0;
  index_t bytes = 0;  // of one that the plan provides
};

class graph {
 public:
  /// The statement's own come first.
  list<buffer> buffers;

  node& operator[](int id) { return nodes_[static_cast<std::size_t>(id)]; }
  int count() const { return static_cast<int>(nodes_.size()); }

  int add(const node& made) {
    list<index_t> key{static_cast<index_t>(made.kind), static_cast<index_t>(made.type),
                      reinterpret_cast<index_t>(made.table), made.operands.count(), made.rank()};
    key.insert(key.end(), made.operands.begin(), made.operands.end());
    for (const amounts* some : {&made.shape, &made.numbers}) {
      for (const amount each : *some) key.push_back(each.value);
    }
    const auto [at, is_new] = known_.try_emplace(key, count());
    return is_new ? add_apart(made) : at->second;
  }

  /// A node that no other is taken for.
  int add_apart(const node& made) {
    node& kept = nodes_.emplace_back(node{made.kind, made.type, made.table, made.operands, made.shape, made.numbers});
    const bool stops = kept.kind == node_kind::map ? kept.op().pull == nullptr
                                                   : kept.kind == node_kind::reduce && kept.fold().stops_gradient;
    for (const int operand : kept.operands) kept.traced |= (*this)[operand].traced && is_real(kept.type) && !stops;
    if (kept.kind == node_kind::memory) {
      kept.stored = {kept.axis(), kept.numbers[1], amounts(kept.numbers.begin() + 4, kept.numbers.end()),
                     static_cast<axis_set>(kept.numbers[2].value)};
      if (kept.axis() == buffers.count()) buffers.push_back({kept.numbers[3].value});
    }
    return count() - 1;
  }

  /// Gives a formula of some inputs a gradient that is not that of its parts.
  int with_gradient(int id, const list<int>& inputs, decltype(node::pull) pull) {
    node& n = (*this)[id];
    n.inputs = inputs, n.pull = std::move(pull);
    for (const int input : inputs) n.traced |= (*this)[input].traced && is_real(n.type);
    return id;
  }

  int memory(dtype type, const amounts& shape, const layout& where) {
    amounts numbers{where.buffer, where.offset, static_cast<index_t>(where.overlaps), 0};
    numbers.insert(numbers.end(), where.strides.begin(), where.strides.end());
    return add_apart({node_kind::memory, type, nullptr, {}, shape, numbers});
  }
  int new_buffer(index_t bytes) {
    buffers.push_back({0, bytes});
    return buffers.count() - 1;
  }
  int temporary(dtype type, const amounts& shape) {
    if (size_of(shape).value > PTRDIFF_MAX / 64 / bytes_of(type))
      fail<cuda::error>("cannot allocate an intermediate result of ", size_of(shape).value, " elements");
    return memory(type, shape, {new_buffer(size_of(shape).value * bytes_of(type)), 0, dense_strides(shape)});
  }

  int literal(dtype type, const element_bits& bits = {}) {
    return add({node_kind::literal, type, nullptr, {}, {}, literal_words(bits)});
  }

  /// first, first + 1, ... along an axis that has `later` ones of extent 1 after it.
  int iota(amount extent, int later = 0, amount first = 0) {
    auto shape = amounts::filled(later + 1, 1);
    shape[0] = extent;
    return add({node_kind::iota, dtype::i64, nullptr, {}, shape, {first}});
  }

  /// Each position's number in row-major order.
  int positions(const amounts& shape) { return reshape(iota(size_of(shape)), shape); }
  /// One that may be an argument of the kernel.
  int integer(amount value) { return reshape(iota(1, 0, value), {}); }
  int constant(dtype type, double value) { return convert(type, literal(dtype::f64, element_bits::of(value))); }
  int parameter_of_step(dtype type, int which) { return add({node_kind::argument, type, nullptr, {}, {}, {which}}); }

  int convert(dtype type, int id) { return (*this)[id].type == type ? id : map(conversion, type, {id}); }
  int map(const operation& op, dtype type, const list<int>& operands) {
    amounts shape;
    for (const int operand : operands) {
      const amounts& own = (*this)[operand].shape;
      while (shape.count() < own.count()) shape.insert(shape.begin(), 1);
      for (int k = 1; k <= own.count(); ++k) {
        amount& extent = shape[shape.count() - k];
        const amount given = own[own.count() - k];
        if (given != 1 && (extent == 1 || given.fixed)) extent = given;
      }
    }
    return add({node_kind::map, type, &op, operands, shape, {}});
  }

  int view(int source, const amounts& shape, const list<view_step>& steps, amounts start = {}) {
    start.resize((*this)[source].shape.size());
    for (const view_step& each : steps) {
      if (shape[each.axis] != 1) start.insert(start.end(), {each.axis, each.from, each.step});
    }
    return add({node_kind::view, (*this)[source].type, nullptr, {source}, shape, start});
  }
  list<view_step> steps_of(const node& of) {
    list<view_step> steps;
    for (int at = (*this)[of.operands[0]].rank(); at < of.numbers.count(); at += 3)
      steps.push_back(
          {static_cast<int>(of.numbers[at].value), static_cast<int>(of.numbers[at + 1].value), of.numbers[at + 2]});
    return steps;
  }

  /// The source's elements from `start` on, at a shape of its rank or more. It is stretched where it has extent 1.
  int part(int source, const amounts& shape, const amounts& start = {}) {
    const amounts& own = (*this)[source].shape;
    list<view_step> steps;
    for (int axis = 0; axis < own.count(); ++axis) {
      if (own[axis] != 1) steps.push_back({axis + shape.count() - own.count(), axis, 1});
    }
    return view(source, shape, steps, start);
  }
  int stretch(int source, const amounts& shape) {
    return (*this)[source].shape == shape ? source : part(source, shape);
  }

  /// The same elements, in a node of its own.
  int alias(int source, bool traced = false) {
    const int made = add_apart((*this)[part(source, (*this)[source].shape)]);
    (*this)[made].traced = traced;
    return made;
  }

  int reshape(int source, const amounts& shape) {
    if ((*this)[source].shape == shape) return source;
    return add({node_kind::reshape, (*this)[source].type, nullptr, {source}, shape, {}});
  }

  int reversed(int source, int along) {
    const amounts& shape = (*this)[source].shape;
    list<view_step> steps;
    auto start = amounts::filled(shape.count());
    for (int axis = 0; axis < shape.count(); ++axis) steps.push_back({axis, axis, axis == along ? -1 : 1});
    start[along] = shape[along] - 1;
    return view(source, shape, steps, start);
  }

  /// Each element is the one that lies `by` further along an axis, or else `fill`.
  int shifted(int source, int axis, index_t by, int fill) {
    const node& n = (*this)[source];
    auto numbers = amounts::filled(1 + n.rank());
    numbers[0] = static_cast<index_t>(pad_mode::constant), numbers[1 + axis] = by;
    return add({node_kind::window, n.type, nullptr, {source, fill}, n.shape, numbers});
  }

  int take(int source, int indices, const amounts& shape, int axis, bool along) {
    return add({node_kind::take, (*this)[source].type, nullptr, {source, indices}, shape, {axis, along ? 1 : 0}});
  }
  int scan(const folder& fold, int source, int axis) {
    return add({node_kind::scan, fold.type, &fold, {source}, (*this)[source].shape, {axis}});
  }

  /// A rearrangement of memory that is no operand's node, as one of those may come to be stored elsewhere.
  int as_target(int id) {
    node made = (*this)[id];
    if (made.kind == node_kind::memory) return id;
    made.operands[0] = as_target(made.operands[0]);
    return add_apart(made);
  }

  /// A node like another, over a different source.
  int over(int id, int source) {
    node made = (*this)[id];
    made.operands[0] = source;
    made.type = (*this)[source].type;
    return add(made);
  }

  amounts collapsed(int source, axis_set set) {
    amounts shape = (*this)[source].shape;
    for (int axis = 0; axis < shape.count(); ++axis) shape[axis] = contains(set, axis) ? 1 : shape[axis];
    return shape;
  }
  int reduce(const folder& fold, int source, axis_set set, const amounts& shape) {
    return add({node_kind::reduce, fold.type, &fold, {source}, shape, {static_cast<index_t>(set)}});
  }
  int reduce(const folder& fold, int source, axis_set set) { return reduce(fold, source, set, collapsed(source, set)); }

  /// The extents that a reduction runs over, but for those of 1.
  amounts span_of(const node& reduction) {
    amounts span;
    const amounts& shape = (*this)[reduction.operands[0]].shape;
    for (int axis = 0; axis < shape.count(); ++axis) {
      if (contains(reduction.reduced(), axis) && shape[axis] != 1) span.push_back(shape[axis]);
    }
    return span;
  }

  /// Whether a reduction is written out in the thread that wants its result.
  bool is_unrolled(const node& reduction) {
    const amount span = size_of(span_of(reduction));
    return span.fixed && span.value <= short_axis;
  }

  /// Where a node lies, if it is stored or only looks at something that is.
  std::optional<layout> layout_of(int id) {
    const node& n = (*this)[id];
    if (n.stored || (n.kind != node_kind::view && n.kind != node_kind::reshape)) return n.stored;
    const std::optional<layout> source = layout_of(n.operands[0]);
    if (!source) return std::nullopt;
    layout made{source->buffer, source->offset, amounts::filled(n.rank()), source->overlaps};
    if (n.kind == node_kind::reshape)
      return reshaped((*this)[n.operands[0]].shape, source->strides, n.shape, made.strides) ? made : n.stored;
    for (int axis = 0; axis < source->strides.count(); ++axis)
      made.offset = made.offset + n.numbers[axis] * source->strides[axis];
    for (const view_step& each : steps_of(n))
      made.strides[each.axis] = made.strides[each.axis] + each.step * source->strides[each.from];
    return made;
  }

 private:
  /// As reshape_strides, keeping track of what is fixed.
  static bool reshaped(const amounts& from, const amounts& from_strides, const amounts& to, amounts& to_strides) {
    if (size_of(to) == 0) return true;
    amount left = 1, step = 1;
    for (int axis = to.count(), own = from.count(); axis-- > 0;) {
      while (left.value % to[axis].value != 0) {
        if (from[--own] == 1) continue;
        if (left == 1) step = from_strides[own];
        if (from_strides[own] != step * left) return false;
        left = left * from[own];
      }
      to_strides[axis] = to[axis] == 1 ? 0 : step;
      step = step * to[axis];
      left = left / to[axis];
    }
    return true;
  }

  std::deque<node> nodes_;
  std::map<std::vector<index_t>, int> known_;
};

/// Something to write. The target is memory, or a rearrangement of it.
struct output {
  int target;
  int value;
  const char* update =
      nullptr;               // an atomic function of the prelude, if the value does not simply replace what is there
  axis_set destination = 0;  // as layouts name it
};

}  // namespace shapecast::detail::gpu
