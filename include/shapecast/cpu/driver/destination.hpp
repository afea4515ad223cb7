// The memory that an evaluation writes, and what must be done where inputs overlap it.
#pragma once

#include "shapecast/cpu/driver/binder.hpp"
#include "shapecast/cpu/kernel/streaming.hpp"
#include "shapecast/expr/expression.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {

SHAPECAST_INLINE constexpr void check_not_stretched(const index_t* extents, const index_t* strides, int rank) {
  for (int axis = 0; axis < rank; ++axis) {
    if (extents[axis] > 1 && strides[axis] == 0 && product(extents, rank) > 0)
      fail<shape_error>("cannot write to a view whose axis ", axis, " has stride 0");
  }
}

template <class Out>
SHAPECAST_INLINE constexpr void check_not_stretched([[maybe_unused]] const Out& out) {
  if constexpr (!known_contiguous<Out>)
    check_not_stretched(out.shape().extents().data(), out.strides().data(), out.rank());
}

class destination {
 public:
  /// Strides are in elements; null means row-major. `out` is filled in as the kernel's output.
  SHAPECAST_INLINE destination(operand& out, const element_type& type, void* data, const index_t* extents,
                               const index_t* strides, int rank)
      : out_(out), extent_(extents), rank_(rank), size_(product(extents, rank)), is_row_major_(strides == nullptr) {
    const address_range written = binder{shared, &out, rank, 0}.add_known_memory(type, data, extents, strides, rank);
    shared.destination = size_ > 0 ? written : address_range{};
    if (strides == nullptr || size_ == 0 || !may_repeat_elements(extents, strides, rank)) return;
    repeats_ = true;
    check_not_stretched(extents, strides, rank);
  }

  binder bind_inputs() { return {shared, &out_ + 1, rank_, size_}; }

  /// Runs a kernel whose inputs follow the output.
  SHAPECAST_INLINE void run(const kernel& k, int count) {
    if (size_ == 0) return;
    const bool plain = shared.overlaps == 0 && shared.sources == 0 && !repeats_;
    if (!plain && !reads_in_step(count)) return run_staged(k, count);
    if (run_few_rows(k, extent_, rank_, size_, &out_, count)) return;
    const bool streams = k.lanes > 1 && !k.takes_whole_rows && size_ * out_.size >= streamed_bytes &&
                         k.weight < static_cast<int>(cost::transcendental) && simd::streaming_pays();
    if (!streams || !plain) return sweep(k, extent_, rank_, &out_, count);
    const streaming around{k, &out_, count};
    sweep({streaming::run, &around, k.lanes, k.weight}, extent_, rank_, &out_, count);
  }

  /// Takes the result of a source whose shape broadcasts to the destination's.
  SHAPECAST_PLANNING void take(source& from) {
    if (size_ == 0) return;
    const int missing = rank_ - from.rank;
    const bool is_safe = shared.overlaps == 0 || (from.reads_own_rows && is_row_major_ && from.workers == nullptr);
    if (is_safe && from.size() == size_ && !repeats_) {
      box all;
      all.cover(from.extent, from.rank);
      return from.produce(all, out_.data, out_.stride + missing);
    }
    index_t strides[max_rank];
    fill_row_major(from.extent, from.rank, from.type.size, strides + missing);
    std::byte* result = from.type.scratch(from.size());
    from.write_all(result);
    for (int axis = 0; axis < rank_; ++axis) {
      if (axis < missing || from.extent[axis - missing] == 1) strides[axis] = 0;
    }
    copy_array(from.type, extent_, rank_, out_.data, out_.stride, result, strides);
  }

  /// Copies the overlapping inputs that are small. Returns whether results can then go straight to the destination.
  SHAPECAST_PLANNING bool set_overlaps_aside(operand* inputs, int count) const {
    bool direct = !repeats_;
    for (int i = 0; i < count && direct; ++i)
      direct = !inputs[i].overlaps || is_in_step(inputs[i]) || set_aside(inputs[i]);
    return direct;
  }

  context shared;

 private:
  /// Whether an input is the destination itself, element for element: then each is read just before it is written.
  bool is_in_step(const operand& op) const {
    bool same = op.from == nullptr && op.data == out_.data && op.size == out_.size;
    for (int axis = 0; same && axis < rank_; ++axis) same = op.stride[axis] == out_.stride[axis];
    return same;
  }

  /// Whether every input is in memory, and either apart from the destination or in step with it.
  SHAPECAST_PLANNING bool reads_in_step(int count) const {
    bool found = !repeats_;
    for (const operand* op = &out_ + 1; found && op != &out_ + count; ++op)
      found = op->from == nullptr && (!op->overlaps || is_in_step(*op));
    return found;
  }

  /// Reads an overlapping input into scratch, unless it is as big as the result.
  bool set_aside(operand& op) const {
    if (op.from != nullptr) {
      if (op.from->size() >= size_) return false;
      op.from->fetch_all();
      return true;
    }
    index_t extents[max_rank];
    index_t strides[max_rank];
    for (int axis = 0; axis < rank_; ++axis) extents[axis] = op.stride[axis] == 0 ? 1 : extent_[axis];
    if (product(extents, rank_) >= size_) return false;
    fill_row_major(extents, rank_, op.size, strides);
    op.origin = op.type->scratch(product(extents, rank_));
    copy_array(*op.type, extents, rank_, op.origin, strides, op.data, op.stride);
    for (int axis = 0; axis < rank_; ++axis) op.stride[axis] = extents[axis] == 1 ? 0 : strides[axis];
    return true;
  }

  SHAPECAST_PLANNING void run_staged(const kernel& k, int count) {
    const bool direct = set_overlaps_aside(&out_ + 1, count - 1);
    stage work(extent_, rank_, &out_, count);
    work.schedule(k);
    box all;
    all.cover(extent_, rank_);
    const strided target = [&] {
      strided copy;
      copy.data = out_.data;
      for (int axis = 0; axis < rank_; ++axis) copy.stride[axis] = out_.stride[axis];
      return copy;
    }();
    if (direct) return work.map(k, all, target.data, target.stride);
    index_t strides[max_rank];
    fill_row_major(extent_, rank_, out_.size, strides);
    std::byte* result = out_.type->scratch(size_);
    work.map(k, all, result, strides);
    copy_array(*out_.type, extent_, rank_, target.data, target.stride, result, strides);
  }

  operand& out_;
  const index_t* extent_;
  int rank_;
  index_t size_;
  bool is_row_major_;
  bool repeats_ = false;  // two indices may reach one element
};

}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
