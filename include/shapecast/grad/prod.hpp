// The cotangents of prod and cumprod. Each slope is the product of the other elements, taken with no division and with
// an exponent of its own, so zeros, infinities and partial products that leave the type's range do no harm.
#pragma once

#include <cmath>

#include "shapecast/grad/tape.hpp"

namespace shapecast::detail {

/// A double times a power of two, which neither overflows nor underflows.
class scaled_double {
 public:
  explicit scaled_double(double fraction, index_t exponent = 0) : fraction_(fraction), exponent_(exponent) {
    const double size = std::abs(fraction);
    if ((size > 0x1p256 || size < 0x1p-256) && size != 0 && simd::isfinite(size)) {
      int shift = 0;
      fraction_ = std::frexp(fraction, &shift);
      exponent_ += shift;
    }
  }

  double value() const { return in_units_of(0); }

  scaled_double operator*(const scaled_double& other) const {
    return scaled_double(fraction_ * other.fraction_, exponent_ + other.exponent_);
  }
  scaled_double operator+(const scaled_double& other) const {
    if (fraction_ == 0 || other.fraction_ == 0) return fraction_ == 0 ? other : *this;
    const index_t exponent = larger(exponent_, other.exponent_);
    return scaled_double(in_units_of(exponent) + other.in_units_of(exponent), exponent);
  }

 private:
  double in_units_of(index_t exponent) const {
    if (exponent == exponent_) return fraction_;
    return std::ldexp(fraction_, static_cast<int>(larger(-4096, smaller(exponent_ - exponent, 4096))));
  }

  double fraction_;
  index_t exponent_;
};

/// Writes the cotangent of one fibre of x, whose element i lies at `offset(i)`. `cotangent(i)` is that of the product
/// of the elements up to i.
template <class T, class Offset, class Cotangent>
void pull_back_products(T* out, const T* x, index_t length, Offset offset, Cotangent cotangent) {
  // Products that are not used must not multiply their zero cotangents by an infinity.
  for (; length > 0 && cotangent(length - 1) == 0; --length) out[offset(length - 1)] = 0;
  const scratch_scope scope;
  auto* before = scratch_array<scaled_double>(length);
  scaled_double so_far(1);
  for (index_t i = 0; i < length; ++i) {
    before[i] = so_far;
    so_far = so_far * scaled_double(x[offset(i)]);
  }
  scaled_double later(0);  // the cotangent of product i, with what those after it pass back
  for (index_t i = length; i-- > 0;) {
    later = later + scaled_double(cotangent(i));
    out[offset(i)] = static_cast<T>((before[i] * later).value());
    later = later * scaled_double(x[offset(i)]);
  }
}

/// In row-major order, where the elements of a row-major array lie whose index is 0 on all but some axes.
inline const index_t* offsets_along(axis_set axes, const index_t* extents, int rank, index_t count) {
  auto* offsets = scratch_array<index_t>(count);
  offsets[0] = 0;
  index_t filled = 1, stride = 1;
  for (int axis = rank; axis-- > 0; stride *= extents[axis]) {
    if (!contains(axes, axis)) continue;
    for (index_t i = filled; i < filled * extents[axis]; ++i) offsets[i] = offsets[i - filled] + stride;
    filled *= extents[axis];
  }
  return offsets;
}

/// The cotangent of the operand x of `prod`. It and the result's cotangent g are row-major.
template <class T, class S, class Chosen>
auto pull_back_prod(const Chosen& chosen, const T* g, const tensor_view<const T, S>& x, arena& memory) {
  T* out = memory.array<T>(x.size());
  if (x.size() > 0) {
    const scratch_scope scope;
    const auto& extents = x.shape().extents();
    const index_t length = span_of(x.shape(), chosen), fibres = x.size() / length;
    const index_t* starts = offsets_along(~chosen.set, extents.data(), x.rank(), fibres);
    const index_t* offsets = offsets_along(chosen.set, extents.data(), x.rank(), length);
    for (index_t fibre = 0; fibre < fibres; ++fibre) {
      pull_back_products(
          out + starts[fibre], x.data() + starts[fibre], length, [&](index_t i) { return offsets[i]; },
          [&](index_t i) { return i == length - 1 ? g[fibre] : T(0); });
    }
  }
  return read_only(out, x.shape());
}

}  // namespace shapecast::detail
