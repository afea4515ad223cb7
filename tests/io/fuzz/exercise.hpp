// What the fuzzers and the seeded tests do with a file. An io_error is a refusal; any other fault is a bug.
#pragma once

#include <cstdlib>
#include <string>

#include <shapecast/io/archive.hpp>
#include <shapecast/io/npy.hpp>

namespace io_test {

/// Whether `action` runs to its end. A refusal must name the file.
template <class Action>
bool accepts(const std::string& path, Action action) {
  try {
    action();
    return true;
  } catch (const shapecast::io_error& error) {
    if (!std::string_view(error.what()).starts_with(path)) std::abort();
    return false;
  }
}

/// A mapping must show what loading gives.
inline void compare(const shapecast::mapped_view<std::int16_t>& mapped, const shapecast::tensor<float>& loaded) {
  if (!(mapped.shape() == loaded.shape())) std::abort();
  if (!std::equal(loaded.begin(), loaded.end(), mapped.begin(), [](float a, float b) { return a == b; })) std::abort();
}

inline bool exercise_npy(const std::string& path) {
  return accepts(path, [&] {
    const shapecast::array_info info = shapecast::npy_info(path);
    const auto loaded = shapecast::load_npy<float>(path, shapecast::conversion::lossy);
    if (!(loaded.shape() == info.shape)) std::abort();
    accepts(path, [&] { compare(shapecast::map_npy<std::int16_t>(path), loaded); });
  });
}

template <class File>
bool exercise_archive(const std::string& path) {
  return accepts(path, [&] {
    const File file(path);
    for (const shapecast::array_info& info : file.arrays()) {
      const auto loaded = file.template load<float>(info.name, shapecast::conversion::lossy);
      if (!(loaded.shape() == info.shape)) std::abort();
      if constexpr (requires { file.metadata(); })
        accepts(path, [&] { compare(file.template map<std::int16_t>(info.name), loaded); });
    }
  });
}

}  // namespace io_test
