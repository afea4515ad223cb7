// The reference's arithmetic on indices. It runs for every element, so it is optimised even where the tests are not.
#pragma once

#include <cstddef>
#include <vector>

namespace reference {

/// Extents, strides or an index.
using indices = std::vector<std::ptrdiff_t>;

std::ptrdiff_t size_of(const indices& shape);

/// Steps an index in row-major order. Returns false after the last one.
bool next_index(indices& index, const indices& shape);

template <class F>
void for_each_index(const indices& shape, F visit) {
  indices index(shape.size());
  for (bool more = size_of(shape) > 0; more; more = next_index(index, shape)) visit(index);
}

/// The row-major position of an index, which may belong to a shape that this one broadcasts to.
std::size_t position_of(const indices& index, const indices& shape);

/// How many elements an index lies from the first.
std::ptrdiff_t offset_of(const indices& index, const indices& strides);

/// For each element of `kept`, which broadcasts to `shape`, the row-major positions that it stretches over.
std::vector<std::vector<std::size_t>> positions_under(const indices& kept, const indices& shape);

}  // namespace reference
