"""Writes one program out as C++ that needs nothing but the library."""

PROLOGUE = """\
#include <shapecast/parallel.hpp>
#include <shapecast/shapecast.hpp>

#include <algorithm>
#include <cstring>
#include <iostream>
#include <thread>
#include <vector>

namespace sc = shapecast;

// `pattern` over and over, with `odd` at `place`, `shift` bytes off alignment.
template <class T, class From>
T* buffer(long length, std::vector<From> pattern, long place, From odd, int shift) {
  static std::vector<std::vector<char>> kept;
  char* memory = kept.emplace_back(length * sizeof(T) + shift).data() + shift;
  for (long i = 0; i < length; ++i) {
    const T value(From(i == place ? odd : From(pattern[i % pattern.size()])));
    std::memcpy(memory + i * sizeof(T), &value, sizeof(T));
  }
  return reinterpret_cast<T*>(memory);
}

struct {
  struct {
    int size() const { return threads; }
    void run(int count, sc::pool_job job) const {
      std::vector<std::jthread> workers;
      while (count-- > 0) workers.emplace_back(job, count);
    }
    int threads;
  } pool;
  void report(const auto& result) const { std::cout << result.shape() << '\\n' << result << '\\n'; }
} in;
"""


def source(program, threads):
    buffers = "".join(f"  {buffer.declaration()}\n" for buffer in program.draft.buffers)
    ending = ""
    if program.target:
        buffer = program.target.buffer
        ending = f"  in.report(sc::eval(sc::view({buffer.name}, sc::any_shape{{{buffer.length}}})));\n"
    return (
        f"{PROLOGUE}\n{program.declarations()}int main() {{\n  in.pool.threads = {threads};\n"
        f"{buffers}{program.statements(True)}{ending}}}\n"
    )
