#include "simd/harness.hpp"

using namespace simd_test;

namespace {

/// Exactly `size` elements on the heap, so that a sanitiser sees any access beyond them.
template <class T>
std::unique_ptr<T[]> numbered(int size, int first = 1) {
  auto result = std::make_unique<T[]>(static_cast<std::size_t>(size));
  for (int i = 0; i < size; ++i)
    result.get()[i] = static_cast<T>(std::is_same_v<T, bool> ? (first + i) * 37 % 11 < 5 : first + i);
  return result;
}

[[gnu::noinline]] void expect(bool ok, const char* what, std::size_t element_size, int lanes) {
  CAPTURE(what, element_size, lanes);
  CHECK(ok);
}

template <class T, class A>
[[gnu::noinline]] void check_lanes(const char* what, const simd::pack<T, A>& pack, const T* first, int step) {
  bool ok = true;
  for (int i = 0; i < A::size; ++i) ok = ok && simd::lane(pack, i) == first[i * step];
  expect(ok, what, sizeof(T), A::lanes);
}

template <int Step, class T, class A>
void check_load_every() {
  const auto data = numbered<T>((A::size - 1) * std::abs(Step) + 1);
  const T* first = data.get() + (Step < 0 ? A::size - 1 : 0);
  check_lanes("load_every", simd::load_every<Step, A>(first), first, Step);
}

template <class T, class A>
void check_memory() {
  check_load_every<2, T, A>();
  check_load_every<3, T, A>();
  check_load_every<4, T, A>();
  check_load_every<-1, T, A>();

  const auto a = numbered<T>(A::size), b = numbered<T>(A::size, 101), zipped = numbered<T>(2 * A::size);
  const auto x = simd::load<A>(a.get()), y = simd::load<A>(b.get());
  check_lanes("load", x, a.get(), 1);
  check_lanes("splat", simd::splat<A>(a[0]), a.get(), 0);
  simd::store_zipped(zipped.get(), x, y);
  check_lanes("zipped first", x, zipped.get(), 2);
  check_lanes("zipped second", y, zipped.get() + 1, 2);

  constexpr std::size_t size = A::size * sizeof(T);
  alignas(8) unsigned char bytes[size + 2];
  std::memset(bytes, 0xee, sizeof bytes);
  T* misaligned = reinterpret_cast<T*>(bytes + 1);
  simd::store(misaligned, x);
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the bits are the point
  expect(bytes[0] == 0xee && bytes[size + 1] == 0xee && std::memcmp(bytes + 1, a.get(), size) == 0, "store", sizeof(T),
         A::lanes);
  check_lanes("misaligned load", simd::load<A>(misaligned), a.get(), 1);
}

template <class A>
void check_masks() {
  const auto index = simd::iota<A, std::uint8_t>();
  const auto none = simd::splat<A>(false);
  bool ok = !simd::any(none) && simd::all(simd::bit_not(none));
  for (int i = 0; i < A::size; ++i) {
    const auto here = simd::splat<A>(static_cast<std::uint8_t>(i));
    ok = ok && simd::any(simd::eq(index, here)) && !simd::all(simd::ne(index, here));
  }
  expect(ok, "masks", A::lane_bytes, A::lanes);
}

template <class T, class A>
void check_reduce() {
  const auto index = simd::iota<A, T>();
  CHECK(simd::reduce(index, [](auto a, auto b) { return simd::add(a, b); }) ==
        // NOLINTNEXTLINE(bugprone-integer-division)
        static_cast<T>(A::size * (A::size - 1) / 2));
  CHECK(simd::reduce(index, [](auto a, auto b) { return simd::max(a, b); }) == static_cast<T>(A::size - 1));
}

template <class T>
void check_transpose() {
  constexpr int n = simd::tile_size<T>, from = n + 3, to = n + 1;
  const auto source = numbered<T>(n * from);
  const auto target = std::make_unique<T[]>(n * to);
  simd::transpose_tile(source.get(), from, target.get(), to);
  bool ok = true;
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < to; ++j) ok = ok && target.get()[i * to + j] == (j < n ? source.get()[j * from + i] : 0);
  }
  expect(ok, "transpose", sizeof(T), n);
}

}  // namespace

TEST_CASE("simd: loads and stores touch exactly their elements", "[simd]") {
  check_memory<bool, wide<4>>();
  check_memory<std::uint8_t, wide<1>>();
  check_memory<std::uint8_t, narrow<8, 2>>();
  check_memory<std::int16_t, wide<2>>();
  check_memory<std::int16_t, narrow<4>>();
  check_memory<float, wide<4, 3>>();
  check_memory<float, wide<8>>();
  check_memory<double, wide<8, 2>>();
  check_memory<long long, narrow<8>>();
  CHECK(std::signbit(simd::lane(simd::splat<wide<4>>(-0.0f), 1)));
}

TEST_CASE("simd: any and all see every lane", "[simd]") {
  check_masks<wide<1>>();
  check_masks<wide<4, 3>>();
  check_masks<narrow<8, 2>>();
}

TEST_CASE("simd: reduce combines every lane once", "[simd]") {
  check_reduce<float, wide<4, 3>>();
  check_reduce<double, narrow<8, 8>>();
  check_reduce<std::uint8_t, wide<1>>();
  check_reduce<std::int16_t, wide<8>>();
}

TEST_CASE("simd: tiles transpose", "[simd]") {
  check_transpose<std::uint8_t>();
  check_transpose<std::uint16_t>();
  check_transpose<std::uint32_t>();
  check_transpose<std::uint64_t>();
}

TEST_CASE("simd: on_batches passes only real values", "[simd]") {
  using A = narrow<8, 2>;
  const float a[] = {1, 2, 3, 4}, expected[] = {2, 6, 12, 20};
  bool saw_padding = false;
  const auto f = [&](auto x, auto y) {
    saw_padding = saw_padding || xsimd::any(x == decltype(x)(0));
    return x * y + x;
  };
  check_lanes("on_batches", simd::on_batches<float>(f, simd::load<A>(a), simd::load<A>(a)), expected, 1);
  CHECK_FALSE(saw_padding);

  const auto identity = [](auto x) { return x; };
  STATIC_REQUIRE(simd::batch_callable<decltype(identity), long long, long long>);
  STATIC_REQUIRE(!simd::batch_callable<decltype(identity), int, float>);
  STATIC_REQUIRE(!simd::batch_callable<decltype(identity), double, float>);
  STATIC_REQUIRE(!simd::batch_callable<decltype(identity), bool, bool>);
  STATIC_REQUIRE(!simd::batch_callable<float (*)(float), float, float>);
}
