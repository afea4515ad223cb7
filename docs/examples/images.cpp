#include "images.hpp"

#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb_image_write.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <stdexcept>
#include <utility>

#include "idx.hpp"

namespace examples {
namespace {

namespace fs = std::filesystem;

constexpr unsigned figures = 6;

fs::path file_in(const fs::path& folder, const std::string& name) {
  for (const char* suffix : {"", ".gz"}) {
    if (fs::exists(folder / (name + suffix))) return folder / (name + suffix);
  }
  throw std::runtime_error(folder.string() + ": " +
                           (fs::is_directory(folder) ? "holds no " + name + " or " + name + ".gz" : "no such folder"));
}

/// Negative inside a figure that spans -1 to 1.
float distance_to(unsigned figure, float x, float y) {
  const float across = std::abs(x), down = std::abs(y), radius = std::hypot(x, y);
  switch (figure) {
    case 0:  // disc
      return radius - 1;
    case 1:  // ring
      return std::abs(radius - 0.8f) - 0.2f;
    case 2:  // cross
      return std::max(std::min(across, down) - 0.25f, std::max(across, down) - 1);
    case 3:  // triangle
      return std::max(across - (y + 1) / 2, y - 1);
    case 4:  // two rows
      return std::max(std::abs(down - 0.6f) - 0.25f, across - 1);
    default:  // two columns
      return std::max(std::abs(across - 0.6f) - 0.25f, down - 1);
  }
}

}  // namespace

image_set read_images(const fs::path& path) {
  const fs::path file = fs::is_directory(path) ? file_in(path, "train-images-idx3-ubyte") : path;
  idx_array images = read_idx(file, 3);
  if (images.extents[1] != side || images.extents[2] != side) {
    throw std::runtime_error(file.string() + ": the images are " + std::to_string(images.extents[1]) + " by " +
                             std::to_string(images.extents[2]) + ", not 28 by 28");
  }
  if (images.extents[0] == 0) throw std::runtime_error(file.string() + ": holds no images");
  return {images.extents[0], std::move(images.bytes), {}};
}

image_set read_labelled(const fs::path& folder, const std::string& part) {
  image_set set = read_images(file_in(folder, part + "-images-idx3-ubyte"));
  const fs::path file = file_in(folder, part + "-labels-idx1-ubyte");
  idx_array labels = read_idx(file, 1);
  if (labels.extents[0] != set.count) {
    throw std::runtime_error(file.string() + ": " + std::to_string(labels.extents[0]) + " labels for " +
                             std::to_string(set.count) + " images");
  }
  set.labels = std::move(labels.bytes);
  return set;
}

image_set generate_images(std::ptrdiff_t count, unsigned seed) {
  std::minstd_rand random(seed);
  // The standard distributions differ between libraries.
  const auto between = [&](float low, float high) {
    return low + (high - low) * static_cast<float>(random() % 1024) / 1024;
  };
  image_set set{count, {}, {}};
  set.pixels.reserve(static_cast<std::size_t>(count * side * side));
  for (std::ptrdiff_t image = 0; image < count; ++image) {
    const auto figure = static_cast<unsigned>(image % figures);
    const float centre_x = between(12, 15), centre_y = between(12, 15), size = between(8, 11), ink = between(60, 235);
    set.labels.push_back(static_cast<std::uint8_t>(figure));
    for (int row = 0; row < side; ++row) {
      for (int column = 0; column < side; ++column) {
        const float x = (static_cast<float>(column) - centre_x) / size, y = (static_cast<float>(row) - centre_y) / size;
        const float cover = std::clamp(0.5f - distance_to(figure, x, y) * size, 0.f, 1.f);
        set.pixels.push_back(static_cast<std::uint8_t>(cover * ink + between(0, 16)));
      }
    }
  }
  return set;
}

void write_png(const fs::path& path, const std::uint8_t* grey, std::ptrdiff_t height, std::ptrdiff_t width) {
  if (stbi_write_png(path.string().c_str(), static_cast<int>(width), static_cast<int>(height), 1, grey, 0) == 0) {
    throw std::runtime_error(path.string() + ": cannot write");
  }
}

}  // namespace examples
