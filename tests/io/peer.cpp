#include "peer.hpp"

#include <filesystem>

#include <shapecast/io/npy.hpp>

#include "support/catch.hpp"

namespace io_test {
namespace {

namespace sc = shapecast;

/// The functions that take an element type, for one of them.
struct typed {
  sc::dtype type;
  sc::named_array (*load_member)(const sc::archive&, const std::string& name);
  void (*copy_npy)(const std::string& from, sc::conversion, const std::string& to, const sc::npy_options&);
};

template <class T>
constexpr typed typed_for = {
    sc::dtype_of<T>,
    [](const sc::archive& file, const std::string& name) { return sc::named_array(name, file.load<T>(name)); },
    []([[maybe_unused]] const std::string& from, [[maybe_unused]] sc::conversion allowed,
       [[maybe_unused]] const std::string& to, [[maybe_unused]] const sc::npy_options& options) {
      if constexpr (!std::is_same_v<T, sc::bfloat16>) sc::save_npy(to, sc::load_npy<T>(from, allowed), options);
    }};

template <class... T>
constexpr typed typed_list[] = {typed_for<T>...};

constexpr auto& every_type =
    typed_list<bool, std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, std::int8_t, std::int16_t, std::int32_t,
               std::int64_t, sc::float16, sc::bfloat16, float, double, long double, std::complex<float>,
               std::complex<double>, std::complex<long double>>;

}  // namespace

std::vector<std::string> peer_files(const char* extension) {
  const char* folder = std::getenv("SHAPECAST_PEER_FOLDER");
  REQUIRE(folder != nullptr);
  std::vector<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().native().ends_with(extension)) paths.push_back(entry.path());
  }
  return paths;
}

std::vector<sc::named_array> load_all(const sc::archive& file) {
  std::vector<sc::named_array> arrays;
  for (const sc::array_info& info : file.arrays()) {
    for (const typed& as : every_type) {
      if (as.type == info.type) arrays.push_back(as.load_member(file, info.name));
    }
  }
  return arrays;
}

TEST_CASE("copy the .npy files that Python wrote", "[.][peer]") {
  // Each is written in the next layout, which is never the one that it was read in.
  for (const std::string& path : peer_files(".npy")) {
    const sc::array_info info = sc::npy_info(path);
    const bool is_big = info.byte_order == std::endian::big;
    const sc::npy_options next{info.fortran_order != is_big, is_big ? std::endian::little : std::endian::big,
                               1 + info.shape.rank() % 3};
    for (const typed& as : every_type) {
      if (as.type == info.type) as.copy_npy(path, sc::conversion::lossless, path + ".copy", next);
    }
  }
  for (const std::string& path : peer_files(".cast")) {
    for (const typed& as : every_type) {
      const std::string to = std::string(path).append(".").append(sc::to_string(as.type));
      try {
        as.copy_npy(path, sc::conversion::lossless, to + ".lossless", {});
      } catch (const sc::io_error&) {
        as.copy_npy(path, sc::conversion::lossy, to + ".lossy", {});
      }
    }
  }
}

}  // namespace io_test
