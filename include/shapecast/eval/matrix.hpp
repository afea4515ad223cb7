// The description of one matrix product in memory.
#pragma once

#include "shapecast/eval/copy.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {

/// Steps are in elements.
template <class T>
struct matrix {
  T* data;
  index_t row_step;
  index_t column_step;

  SHAPECAST_INLINE T* at(index_t row, index_t column) const { return data + row * row_step + column * column_step; }
  matrix from(index_t row, index_t column) const { return {at(row, column), row_step, column_step}; }
  matrix transposed() const { return {data, column_step, row_step}; }

  /// Copies a block into rows that are `pitch` apart.
  matrix copied_to(std::remove_const_t<T>* to, index_t pitch, index_t rows, index_t columns) const {
    using plain = std::remove_const_t<T>;
    constexpr index_t size = sizeof(T);
    element_type_of<plain>.copy(
        {reinterpret_cast<std::byte*>(to), size, pitch * size},
        {reinterpret_cast<std::byte*>(const_cast<plain*>(data)), column_step * size, row_step * size}, rows, columns);
    return {to, pitch, 1};
  }
};

/// c = a b, or c += a b if `add`.
template <class T>
struct product_of {
  matrix<const T> a;
  matrix<const T> b;
  matrix<T> c;
  index_t rows;
  index_t columns;
  index_t depth;
  bool add;

  product_of transposed() const { return {b.transposed(), a.transposed(), c.transposed(), columns, rows, depth, add}; }
};

}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
