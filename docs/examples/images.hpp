// The examples' grey images: read from Fashion-MNIST's files, generated, and saved as a picture.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace examples {

inline constexpr std::ptrdiff_t side = 28;

struct image_set {
  std::ptrdiff_t count = 0;
  std::vector<std::uint8_t> pixels;  // (count, side, side)
  std::vector<std::uint8_t> labels;  // (count,), or empty
};

/// At least one image, without labels, from an IDX file or from the training file in a folder.
image_set read_images(const std::filesystem::path& path);

/// The images and labels of a part, "train" or "t10k", of the data set in a folder.
image_set read_labelled(const std::filesystem::path& folder, const std::string& part);

/// Noisy figures of six classes, which differ in place, size and brightness.
image_set generate_images(std::ptrdiff_t count, unsigned seed);

void write_png(const std::filesystem::path& path, const std::uint8_t* grey, std::ptrdiff_t height,
               std::ptrdiff_t width);

}  // namespace examples
