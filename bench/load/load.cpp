// Loads a .npy file of floats once. Prints the seconds that took, the peak memory in bytes, and the last element.
#include <chrono>
#include <cstdio>
#include <fstream>
#include <string>

#include <shapecast/io/npy.hpp>

namespace {

/// getrusage would count the memory of the process that started this one.
long long peak_bytes() {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("VmHWM:")) return std::stoll(line.substr(6)) * 1024;
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("usage: load FILE.npy\n", stderr);
    return 2;
  }
  const auto start = std::chrono::steady_clock::now();
  const auto x = shapecast::load_npy<float, shapecast::shape<shapecast::dyn, shapecast::dyn>>(argv[1]);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  std::printf("%.6f %lld %.1f\n", taken.count(), peak_bytes(), double{x.at(-1, -1)});
}
