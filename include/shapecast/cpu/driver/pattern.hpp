// Packs an operand whose innermost loops are short. Their offsets repeat, so one table of shuffles serves every period.
#pragma once

#include "shapecast/cpu/kernel/copy.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {

class pattern {
 public:
  /// The loops of a packed row, innermost first, with strides in bytes. Later rows may stop early on the last loop.
  /// Returns null if another way to copy is better.
  SHAPECAST_PLANNING static const pattern* make(const element_type& type, const loop_nest& nest, int fold,
                                                const index_t* strides, index_t columns) {
    if (type.construct != nullptr || (type.size & (type.size - 1)) != 0 || type.size > 8) return nullptr;
    pattern& p = *new (scratch_array<pattern>(1)) pattern;
    p.size_ = type.size;
    for (int loop = 0; loop < fold; ++loop) {
      const index_t extent = loop + 1 < fold ? nest.extent[loop] : columns;
      const index_t stride = strides[nest.axis[loop]];
      const bool merges = p.depth_ > 0 && stride == p.stride_[p.depth_ - 1] * p.extent_[p.depth_ - 1];
      p.scale_ = merges ? p.extent_[--p.depth_] : 1;
      if (!merges) p.stride_[p.depth_] = stride;
      p.extent_[p.depth_++] = p.scale_ * extent;
    }
    const bool pays = p.has_short_rows() && p.choose_period() &&
                      product(nest.extent, nest.depth) * type.size >= least_periods * p.steps_ * p.step_bytes_;
    return pays ? p.fill_table() : nullptr;
  }

  /// Packs rows into `to`, unless they are shorter than a period or a window would reach past `end`.
  SHAPECAST_PLANNING bool copy(const row_block& to, const row_block& from, index_t rows, index_t columns,
                               const std::byte* end) const {
    index_t extent[max_rank + 1];
    index_t reach = larger((rows - 1) * from.row_step, 0) + size_ + excess_;
    for (int loop = 0; loop < depth_; ++loop) {
      extent[loop] = loop + 1 < depth_ ? extent_[loop] : scale_ * columns;
      reach += larger((extent[loop] - 1) * stride_[loop], 0);
    }
    if (extent[cut_] < steps_ || reach > end - from.data) return false;
    index_t at[max_rank + 1];
    for (index_t row = 0; row < rows; ++row) {
      std::byte* out = to.at<std::byte>(row);
      const std::byte* in = from.at<std::byte>(row);
      for (int loop = cut_ + 1; loop < depth_; ++loop) at[loop] = 0;
      for (int loop = cut_; loop < depth_; out += extent[cut_] * step_bytes_) {
        (windows_ == 1   ? copy_periods<1>
         : windows_ == 2 ? copy_periods<2>
                         : copy_periods<0>)(*this, out, in, extent[cut_]);
        for (loop = cut_ + 1; loop < depth_ && ++at[loop] == extent[loop]; at[loop++] = 0)
          in -= (extent[loop] - 1) * stride_[loop];
        if (loop < depth_) in += stride_[loop];
      }
    }
    return true;
  }

 private:
  static constexpr index_t least_bytes = 128;  // of a period, unless it is whole registers
  static constexpr index_t most_bytes = 512;

  /// 32 bytes of a period are the union of a few of these.
  struct alignas(cache_line) entry {
    SHAPECAST_INLINE simd::picked pick(const std::byte* in) const {
      return simd::pick(in + window[0], in + window[1], order);
    }

    simd::picked order;
    index_t window[2];
    index_t place;
  };

  bool has_short_rows() const {
    const index_t tile = size_ == 1 ? 16 : size_ == 8 ? 4 : 8;
    for (int loop = 1; loop < depth_; ++loop) {
      if (stride_[loop] == size_ && magnitude(stride_[0]) > size_ && smaller(extent_[0], extent_[loop]) >= tile)
        return false;
    }
    return depth_ > 1 && extent_[0] * size_ < least_bytes;
  }

  /// A period is the loops before `cut_`, and `steps_` steps of that one.
  bool choose_period() {
    step_bytes_ = size_;
    for (; cut_ + 1 < depth_ && step_bytes_ * extent_[cut_] < least_bytes + 64; ++cut_) step_bytes_ *= extent_[cut_];
    const index_t whole = larger(32 / (step_bytes_ & -step_bytes_), 1);  // steps that leave no overlap
    steps_ = whole * step_bytes_ <= 2 * least_bytes ? whole : divide_up(least_bytes, step_bytes_);
    while (stride_[cut_] != 0 && steps_ * magnitude(stride_[cut_]) < 16 && 2 * steps_ * step_bytes_ <= most_bytes)
      steps_ *= 2;
    steps_ = smaller(steps_, extent_[cut_]);
    return steps_ * step_bytes_ >= 32 && steps_ * step_bytes_ <= most_bytes;
  }

  const pattern* fill_table() {
    index_t offset[most_bytes];
    index_t count = 1;
    index_t highest = offset[0] = 0;
    index_t lowest = 0;
    for (int loop = 0; loop <= cut_; ++loop) {
      const index_t extent = loop < cut_ ? extent_[loop] : steps_;
      for (index_t i = count; i < count * extent; ++i) offset[i] = offset[i - count] + stride_[loop];
      (stride_[loop] < 0 ? lowest : highest) += (extent - 1) * stride_[loop];
      count *= extent;
    }
    const index_t last_window = larger(highest + size_ - 16, lowest);
    excess_ = last_window + 16 - highest - size_;
    const int shift = __builtin_ctzll(static_cast<unsigned long long>(size_));
    const int lanes = 16 >> shift;
    units_ = divide_up(count * size_, 32);
    table_ = scratch_array<entry>(units_ * lanes);
    for (index_t half = 0; half < 2 * units_; ++half) {
      const index_t* wanted = offset + (place_of(half / 2) >> shift) + half % 2 * lanes;
      unsigned left = (1U << lanes) - 1;
      for (index_t k = 0; left != 0; ++k) {
        if (k == windows_) add_plane(lowest);
        index_t window = last_window;
        for (unsigned each = left; each != 0; each &= each - 1) window = smaller(window, wanted[__builtin_ctz(each)]);
        entry& e = table_[k * units_ + half / 2];
        e.window[half % 2] = window;
        for (unsigned each = left; each != 0; each &= each - 1) {
          const int lane = __builtin_ctz(each);
          if (wanted[lane] + size_ > window + 16) continue;
          left ^= 1U << lane;
          const std::uint64_t bytes =
              0x0706050403020100 + 0x0101010101010101 * static_cast<std::uint64_t>(wanted[lane] - window);
          std::byte* order = reinterpret_cast<std::byte*>(&e.order) + half % 2 * 16 + lane * size_;
          size_ == 4   ? __builtin_memcpy(order, &bytes, 4)
          : size_ == 8 ? __builtin_memcpy(order, &bytes, 8)
          : size_ == 1 ? __builtin_memcpy(order, &bytes, 1)
                       : __builtin_memcpy(order, &bytes, 2);
        }
      }
    }
    return this;
  }

  /// The last 32 bytes overlap those before.
  index_t place_of(index_t unit) const { return smaller(32 * unit, steps_ * step_bytes_ - 32); }

  void add_plane(index_t harmless) {
    for (index_t unit = 0; unit < units_; ++unit) {
      entry& e = table_[windows_ * units_ + unit];
      e.order = simd::constant<simd::picked>(simd::no_byte);
      e.window[0] = e.window[1] = harmless;
      e.place = place_of(unit);
    }
    ++windows_;
  }

  /// Windows is 0 for any number. The last period overlaps the one before.
  template <int Windows>
  static void copy_periods(const pattern& p, std::byte* to, const std::byte* from, index_t extent) {
    const index_t units = p.units_, steps = p.steps_, stride = p.stride_[p.cut_], step_bytes = p.step_bytes_;
    const index_t entries = (Windows > 0 ? Windows : p.windows_) * units;
    const entry* table = p.table_;
    index_t next = 0;
    if (Windows > 0 && extent >= 4 * steps) {
      // One entry at a time through all the periods, so that it stays in registers.
      const index_t periods = extent / steps;
      for (index_t unit = 0; unit < units; ++unit) {
        entry one = table[unit], two = table[Windows == 2 ? unit + units : unit];
        const std::byte* in = from;
        auto* out = reinterpret_cast<std::uint8_t*>(to + one.place);
#pragma GCC unroll 2
        for (index_t i = 0; i < periods; ++i) {
          simd::picked bytes = one.pick(in + i * steps * stride);
          if constexpr (Windows == 2) bytes = simd::bit_or(bytes, two.pick(in + i * steps * stride));
          simd::store(out + i * steps * step_bytes, bytes);
        }
      }
      next = periods * steps;
    }
    for (; next < extent; next += steps) {
      const index_t first = smaller(next, extent - steps);
      const std::byte* in = from + first * stride;
      auto* out = reinterpret_cast<std::uint8_t*>(to + first * step_bytes);
      for (const entry* e = table; e != table + units; ++e) {
        simd::picked bytes = e->pick(in);
        if constexpr (Windows == 2) bytes = simd::bit_or(bytes, e[units].pick(in));
        for (index_t k = units; Windows == 0 && k < entries; k += units) bytes = simd::bit_or(bytes, e[k].pick(in));
        simd::store(out + e->place, bytes);
      }
    }
  }

  index_t size_;
  int depth_ = 0;
  index_t extent_[max_rank + 1];
  index_t stride_[max_rank + 1];
  index_t scale_;  // the last loop's steps for each column
  int cut_ = 0;
  index_t steps_;
  index_t step_bytes_;  // what one step fills
  index_t excess_;      // how far past its last element a period reads, if it spans less than a window
  index_t units_;
  index_t windows_ = 0;
  entry* table_;
};

}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
