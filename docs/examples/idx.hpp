// Reads IDX files of unsigned bytes, the format of MNIST and Fashion-MNIST.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <vector>

namespace examples {

struct idx_array {
  std::vector<std::ptrdiff_t> extents;
  std::vector<std::uint8_t> bytes;
};

/// The file may be gzipped. Throws std::runtime_error, naming the path, unless it is whole and has this rank.
idx_array read_idx(const std::filesystem::path& path, int rank);

}  // namespace examples
