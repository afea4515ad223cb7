// A libFuzzer target for one of the formats. `run` builds and runs them.
#include <sys/mman.h>
#include <unistd.h>

#include <shapecast/io/npy.hpp>
#ifdef FUZZ_npz
#include <shapecast/io/npz.hpp>
#endif
#ifdef FUZZ_safetensors
#include <shapecast/io/safetensors.hpp>
#endif

#include "exercise.hpp"

namespace sc = shapecast;

namespace {

/// Valid files to start from.
void write_seeds(const std::string& folder) {
  const sc::tensor<std::int16_t, sc::shape<2, 3>> matrix{{1, 2, 3}, {4, 5, 6}};
  const sc::tensor<bool> scalar(sc::any_shape{});
  const sc::tensor<std::complex<float>> empty(sc::any_shape{2, 0});
#if defined(FUZZ_npz)
  sc::save_npz(folder + "/stored", {{"a", matrix}, {"b", scalar}});
  sc::save_npz(folder + "/deflated", {{"a", matrix}, {"b", empty}}, sc::compression::deflated);
#elif defined(FUZZ_safetensors)
  sc::save_safetensors(folder + "/one", {{"a", matrix}});
  sc::save_safetensors(folder + "/three", {{"a", matrix}, {"b", scalar}, {"c", empty}}, {{"key", "value"}});
#else
  sc::save_npy(folder + "/plain", matrix);
  sc::save_npy(folder + "/fortran", matrix, {true, std::endian::big, 2});
  sc::save_npy(folder + "/scalar", scalar, {.version = 3});
  sc::save_npy(folder + "/empty", empty);
#endif
}

}  // namespace

/// The first argument is the corpus.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  if (*argc > 1 && std::filesystem::is_directory((*argv)[1])) write_seeds((*argv)[1]);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const int file = memfd_create("input", 0);
  static const std::string path = "/proc/self/fd/" + std::to_string(file);
  if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) != static_cast<ssize_t>(size)) std::abort();
#if defined(FUZZ_npz)
  io_test::exercise_archive<sc::npz_file>(path);
#elif defined(FUZZ_safetensors)
  io_test::exercise_archive<sc::safetensors_file>(path);
#else
  io_test::exercise_npy(path);
#endif
  return 0;
}
