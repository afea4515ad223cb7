// Products, index by index.
#pragma once

#include <shapecast/shapecast.hpp>

#include "support/random.hpp"

namespace reference {

template <class T>
array<T> matmul(array<T> a, array<T> b) {
  const bool row = a.shape.size() == 1;
  const bool column = b.shape.size() == 1;
  if (row) a.shape.insert(a.shape.begin(), 1);
  if (column) b.shape.push_back(1);
  const indices a_batch(a.shape.begin(), a.shape.end() - 2);
  const indices b_batch(b.shape.begin(), b.shape.end() - 2);
  const indices batch = broadcast(a_batch, b_batch);
  const auto rows = static_cast<std::size_t>(a.shape.end()[-2]);
  const auto depth = static_cast<std::size_t>(a.shape.back());
  const auto columns = static_cast<std::size_t>(b.shape.back());
  indices shape = batch;
  if (!row) shape.push_back(a.shape.end()[-2]);
  if (!column) shape.push_back(b.shape.back());
  array<T> c(shape);
  auto out = c.values.begin();
  for_each_index(batch, [&](const indices& index) {
    const std::size_t x = position_of(index, a_batch) * rows * depth;
    const std::size_t y = position_of(index, b_batch) * depth * columns;
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j < columns; ++j, ++out) {
        for (std::size_t k = 0; k < depth; ++k)
          *out = static_cast<T>(*out + a.values[x + i * depth + k] * b.values[y + k * columns + j]);
      }
    }
  });
  return c;
}

template <class T, class S>
sc::tensor<T, S> random_tensor(generator& random, const S& shape) {
  sc::tensor<T, S> made(shape);
  random.fill(made);
  return made;
}

}  // namespace reference
