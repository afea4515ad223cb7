// What a statement writes down each time that it runs: its nodes as words, which find its plan, and apart from them the
// addresses and scalars, which a plan does not depend on.
#pragma once

#include "shapecast/cpu/driver/destination.hpp"
#include "shapecast/cuda/graph.hpp"
#include "shapecast/expr/let.hpp"

namespace shapecast::detail::gpu {

/// A let whose function is running on this thread.
struct open_name {
  open_name(let_id given_id, const void* given_value, int (*given_write)(journal&, const void*))
      : id(given_id), value(given_value), write(given_write), outer(std::exchange(innermost, this)) {}
  open_name(const open_name&) = delete;
  open_name& operator=(const open_name&) = delete;
  ~open_name() { innermost = outer; }

  static inline thread_local const open_name* innermost = nullptr;
  let_id id;
  const void* value;
  int (*write)(journal&, const void*);
  const open_name* outer;
};

class journal {
 public:
  list<index_t> words;
  list<char*> buffers;
  list<element_bits> scalars;
  /// The values of the lets that are open.
  list<std::pair<let_id, int>> names;
  /// Scalars are written among the words, and so become constants.
  bool is_literal = false;
  /// For one that outlasts the expressions that are written in it.
  bool keeps_owners = false;
  list<std::shared_ptr<const void>> owners;

  /// It keeps its memory.
  void clear() {
    words.clear(), buffers.clear(), scalars.clear(), names.clear(), owners.clear();
    buffer_types_.clear(), scalar_types_.clear(), arrays_.clear(), destinations_.clear();
    count_ = 0, is_destination_ = false;
  }

  /// Starts a node, and returns its number. Its extents and numbers follow.
  SHAPECAST_NOINLINE int add(node_kind kind, dtype type, const void* table, std::initializer_list<int> operands) {
    put(tag::kind, static_cast<index_t>(kind) << 8 | static_cast<index_t>(type));
    if (table != nullptr) put(tag::table, reinterpret_cast<index_t>(table));
    for (const int operand : operands) put(tag::operand, operand);
    return count_++;
  }
  SHAPECAST_NOINLINE void number(index_t value, bool is_fixed = true) {
    put(is_fixed ? tag::fixed_number : tag::number, value);
  }
  /// `known` has the static extents, or is null.
  SHAPECAST_NOINLINE void shape(const index_t* extents, const index_t* known, int rank) {
    for (int axis = 0; axis < rank; ++axis)
      put(known != nullptr && known[axis] != dyn ? tag::fixed_extent : tag::extent, extents[axis]);
  }

  /// Equal scalars are one, so that equal parts of a tree are.
  SHAPECAST_NOINLINE int scalar(dtype type, const element_bits& bits) {
    const int id = add(is_literal ? node_kind::literal : node_kind::scalar, type, nullptr, {});
    if (is_literal) {
      for (const amount word : literal_words(bits)) number(word.value);
      return id;
    }
    int at = 0;
    while (at < scalars.count() && (scalar_types_[at] != type || scalars[at] != bits)) ++at;
    if (at == scalars.count()) scalars.push_back(bits), scalar_types_.push_back(type);
    number(at);
    return id;
  }

  struct array {
    dtype type;
    const void* data;
    int rank;
    const index_t *extents, *known_extents, *strides, *known_strides;
  };
  /// Arrays that start within a vector of each other, as the even and the odd elements do, share a buffer.
  SHAPECAST_NOINLINE int memory(const array& given) {
    const index_t size = bytes_of(given.type);
    const auto distance = [&](int to) {
      return reinterpret_cast<index_t>(given.data) - reinterpret_cast<index_t>(buffers[to]);
    };
    int at = 0;
    while (at < buffers.count() &&
           (buffer_types_[at] != given.type || magnitude(distance(at)) >= vector_bytes || distance(at) % size != 0))
      ++at;
    if (at == buffers.count())
      buffers.push_back(static_cast<char*>(const_cast<void*>(given.data))), buffer_types_.push_back(given.type);

    const int id = add(node_kind::memory, given.type, nullptr, {});
    shape(given.extents, given.known_extents, given.rank);
    put(tag::fixed_number, at);
    put(tag::fixed_number, distance(at) == 0 ? 0 : distance(at) / size);
    const int overlaps = words.count();
    put(tag::fixed_number, 0);
    put(tag::fixed_number, reinterpret_cast<index_t>(buffers[at]) % vector_bytes);
    index_t steps[max_rank];
    for (int axis = 0; axis < given.rank; ++axis) {
      const index_t step = given.extents[axis] > 1 ? given.strides[axis] : 0;
      put(given.known_strides != nullptr && given.known_strides[axis] != dyn ? tag::fixed_number : tag::number, step);
      steps[axis] = step * size;
    }
    arrays_.push_back({range_of(given.data, size, given.extents, steps, given.rank), overlaps});
    const bool is_empty = arrays_.back().range.first == arrays_.back().range.last;
    if (given.data == nullptr && !is_empty) raise<std::logic_error>("a tensor was used after it had been moved from");
    if (std::exchange(is_destination_, false)) {
      check_not_stretched(given.extents, given.strides, given.rank);
      destinations_.push_back(arrays_.back().range);
    }
    return id;
  }

  /// The next array is written to. Returns its bit in the sets of destinations, which many destinations share.
  index_t begin_destination() {
    is_destination_ = true;
    return bit_of(destinations_.count());
  }
  void output(int target, int value, index_t destination) {
    add(node_kind::output, dtype::b8, nullptr, {target, value});
    number(destination);
  }

  /// Notes which arrays overlap which destinations.
  void finish() {
    for (const auto& [range, word] : arrays_) {
      for (int k = 0; k < destinations_.count(); ++k)
        words[word] |= range.overlaps(destinations_[k]) ? bit_of(k) << tag_bits : 0;
    }
  }

  int value_named(let_id id) {
    for (int k = names.count(); k-- > 0;) {
      if (names[k].first == id) return names[k].second;
    }
    for (const open_name* open = open_name::innermost; open != nullptr; open = open->outer) {
      if (open->id == id) return open->write(*this, open->value);
    }
    fail_outside_let();
  }

  /// Their operands are numbers in this journal.
  list<node> nodes() const {
    list<node> found;
    for (const index_t word : words) {
      const index_t value = word >> tag_bits;
      switch (const auto which = static_cast<tag>(word & 7)) {
        case tag::kind:
          found.emplace_back().kind = static_cast<node_kind>(value >> 8);
          found.back().type = static_cast<dtype>(value & 0xff);
          break;
        case tag::table:
          found.back().table = reinterpret_cast<const void*>(value);  // NOLINT(performance-no-int-to-ptr)
          break;
        case tag::operand:
          found.back().operands.push_back(static_cast<int>(value));
          break;
        case tag::extent:
        case tag::fixed_extent:
          found.back().shape.emplace_back(value, which == tag::fixed_extent);
          break;
        default:
          found.back().numbers.emplace_back(value, which == tag::fixed_number);
      }
    }
    return found;
  }

 private:
  enum class tag { kind, table, operand, extent, fixed_extent, number, fixed_number };
  static constexpr int tag_bits = 3;

  static index_t bit_of(int destination) { return index_t{1} << destination % 56; }
  void put(tag which, index_t value) { words.push_back(value << tag_bits | static_cast<index_t>(which)); }

  struct noted_array {
    address_range range;
    int word;
  };
  list<dtype> buffer_types_, scalar_types_;
  list<noted_array> arrays_;
  list<address_range> destinations_;
  int count_ = 0;
  bool is_destination_ = false;
};

}  // namespace shapecast::detail::gpu
