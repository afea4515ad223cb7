int register_bytes();

int main() {
  const int expected = __builtin_cpu_supports("avx512vl") ? 64 : __builtin_cpu_supports("avx2") ? 32 : 16;
  return register_bytes() == expected ? 0 : 1;
}
