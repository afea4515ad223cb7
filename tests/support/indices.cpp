#include "support/indices.hpp"

#include <numeric>

namespace reference {

std::ptrdiff_t size_of(const indices& shape) {
  std::ptrdiff_t size = 1;
  for (const std::ptrdiff_t extent : shape) size *= extent;
  return size;
}

bool next_index(indices& index, const indices& shape) {
  for (std::size_t axis = shape.size(); axis-- > 0; index[axis] = 0) {
    if (++index[axis] < shape[axis]) return true;
  }
  return false;
}

std::size_t position_of(const indices& index, const indices& shape) {
  const std::ptrdiff_t* own = index.data() + (index.size() - shape.size());
  std::ptrdiff_t position = 0;
  for (const std::ptrdiff_t extent : shape) position = position * extent + (extent == 1 ? 0 : *own), ++own;
  return static_cast<std::size_t>(position);
}

std::ptrdiff_t offset_of(const indices& index, const indices& strides) {
  return std::inner_product(index.begin(), index.end(), strides.begin(), std::ptrdiff_t{0});
}

std::vector<std::vector<std::size_t>> positions_under(const indices& kept, const indices& shape) {
  std::vector<std::vector<std::size_t>> positions(static_cast<std::size_t>(size_of(kept)));
  std::size_t position = 0;
  for_each_index(shape, [&](const indices& index) { positions[position_of(index, kept)].push_back(position++); });
  return positions;
}

}  // namespace reference
