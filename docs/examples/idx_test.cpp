// Checks the readers on files that it makes in the folder given. Tests of the programs then use those files.
#include <zlib.h>

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <iterator>
#include <stdexcept>
#include <string>
#include <vector>

#include "idx.hpp"
#include "images.hpp"

namespace {

namespace fs = std::filesystem;
using bytes = std::vector<std::uint8_t>;

int failures = 0;

void check(bool holds, const std::string& what) {
  if (holds) return;
  std::fprintf(stderr, "failed: %s\n", what.c_str());
  ++failures;
}

std::string idx(std::initializer_list<std::uint32_t> extents, const bytes& data) {
  std::string content{0, 0, 8, static_cast<char>(extents.size())};
  for (const std::uint32_t extent : extents) {
    for (const int shift : {24, 16, 8, 0}) content += static_cast<char>(extent >> shift);
  }
  return content.append(data.begin(), data.end());
}

/// Compresses if the name ends in .gz.
fs::path save(const fs::path& path, const std::string& content) {
  gzFile file = gzopen(path.string().c_str(), path.extension() == ".gz" ? "wb" : "wbT");
  gzwrite(file, content.data(), static_cast<unsigned>(content.size()));
  check(gzclose(file) == Z_OK, "writing " + path.string());
  return path;
}

template <class F>
void refused_by(F read, const fs::path& path, const std::string& reason) {
  std::string message = "no error";
  try {
    read();
  } catch (const std::runtime_error& error) {
    message = error.what();
  }
  check(message.starts_with(path.string() + ": ") && message.find(reason) != std::string::npos,
        path.string() + " should give '" + reason + "', but gave: " + message);
}

void refused(const fs::path& path, const std::string& reason) {
  refused_by([&] { examples::read_images(path); }, path, reason);
}

void test_contents(const examples::image_set& set, const std::string& suffix) {
  const std::string whole = idx({300, 28, 28}, set.pixels);
  const auto read = examples::read_idx(save("whole" + suffix, whole), 3);
  check(read.extents == std::vector<std::ptrdiff_t>{300, 28, 28} && read.bytes == set.pixels, "whole" + suffix);

  refused("missing" + suffix, "cannot open");
  refused(save("empty" + suffix, ""), "not an IDX file");
  refused(save("text" + suffix, "Some text, and no images."), "not an IDX file");
  refused(save("floats" + suffix, {0, 0, 13, 3}), "unsigned bytes");
  refused(save("labels" + suffix, idx({300}, set.labels)), "has rank 1, not 3");
  refused(save("header" + suffix, whole.substr(0, 10)), "the header ends early");
  refused(save("short" + suffix, whole.substr(0, whole.size() - 1)), "promises 235200 bytes, but 235199 follow");
  refused(save("long" + suffix, whole + "!"), "but more follow");
  refused(save("terabytes" + suffix, idx({UINT32_MAX, 28, 28}, set.pixels)), "promises 3367254359280 bytes");
  refused(save("overflow" + suffix, idx({UINT32_MAX, UINT32_MAX, UINT32_MAX}, {})), "too large");
  refused(save("none" + suffix, idx({0, 28, 28}, {})), "holds no images");
  refused(save("small" + suffix, idx({1, 2, 3}, bytes(6))), "2 by 3");
}

void test_damaged_gzip() {
  std::ifstream file("whole.gz", std::ios::binary);
  std::string stream(std::istreambuf_iterator<char>(file), {});
  refused(save("half_stream", stream.substr(0, stream.size() / 2)), "the gzip stream ends early");
  refused(save("no_trailer", stream.substr(0, stream.size() - 4)), "the gzip stream ends early");
  stream[stream.size() - 8] ^= 1;
  refused(save("bad_checksum", stream), "corrupt");
}

void test_folder(const examples::image_set& set) {
  const fs::path folder = "set";
  refused_by([&] { examples::read_labelled(folder, "train"); }, folder, "no such folder");
  fs::create_directory(folder);
  refused(folder, "holds no train-images-idx3-ubyte");
  refused_by([&] { examples::read_idx(folder, 3); }, folder, "cannot read");

  save(folder / "train-images-idx3-ubyte.gz", idx({300, 28, 28}, set.pixels));
  const fs::path labels = save(folder / "train-labels-idx1-ubyte", idx({2}, {0, 1}));
  refused_by([&] { examples::read_labelled(folder, "train"); }, labels, "2 labels for 300 images");
  save(labels, idx({300}, set.labels));
  const auto read = examples::read_labelled(folder, "train");
  check(read.count == 300 && read.pixels == set.pixels && read.labels == set.labels, "reading a folder");

  // The training images again, so the accuracy is high only if every batch of rows meets its own labels.
  fs::copy(folder / "train-images-idx3-ubyte.gz", folder / "t10k-images-idx3-ubyte.gz");
  fs::copy(labels, folder / "t10k-labels-idx1-ubyte");
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("usage: idx_test folder\n", stderr);
    return 2;
  }
  fs::create_directories(argv[1]);
  fs::current_path(argv[1]);
  fs::remove_all("set");
  const auto set = examples::generate_images(300, 1);
  test_contents(set, "");
  test_contents(set, ".gz");
  test_damaged_gzip();
  test_folder(set);
  return failures == 0 ? 0 : 1;
}
