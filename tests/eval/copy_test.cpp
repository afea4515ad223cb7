// The ways that elements are copied into and out of scratch.
#include "support/random.hpp"

using namespace reference;

namespace {

template <class T>
void check_stepped_destination() {
  generator random(1);
  for (index_t length = 1; length < 150; ++length) {
    CAPTURE(sizeof(T), length);
    const array<T> source = random.values<T>({2, length});
    // The memory ends with the last element, and its rows have a gap of two.
    array<T> memory = random.values<T>({4 * length});
    array<T> expected = memory;
    const index_t pitch = 2 * length + 1;
    for_each_index(source.shape, [&](const indices& at) {
      expected.values.data()[offset_of(at, {pitch, 2})] = source[at];
    });
    sc::assign(sc::view(memory.values.data(), sc::any_shape{2, length}, {pitch, 2}),
               sc::view(source.values.data(), sc::any_shape{2, length}));
    REQUIRE(difference(memory, expected) == "");
  }
}

}  // namespace

TEST_CASE("a destination in steps of 2 keeps the elements between") {
  check_stepped_destination<std::uint8_t>();
  check_stepped_destination<std::int16_t>();
  check_stepped_destination<float>();
  check_stepped_destination<double>();
}

TEST_CASE("a short run is repeated along an inner axis") {
  const index_t repeats = GENERATE(63, 64, 100, 129);
  CAPTURE(repeats);
  const indices shape{2, 3, repeats, 3};
  const array<int> runs = generator(1).values<int>({2, 3, 1, 3});
  array<int> copied(shape);
  constexpr index_t size = sizeof(int);
  const indices to{9 * repeats * size, 3 * repeats * size, 3 * size, size};
  const indices from{9 * size, 3 * size, 0, size};
  sc::detail::copy_array(sc::detail::element_type_of<int>, shape.data(), 4,
                         reinterpret_cast<std::byte*>(copied.values.data()), to.data(),
                         reinterpret_cast<const std::byte*>(runs.values.data()), from.data());
  CHECK(difference(copied, reference::broadcast_to(runs, shape)) == "");
}

TEST_CASE("a planned result beyond the caches is right, in short rows and long") {
  const index_t length = GENERATE(100, 5001);
  const index_t rows = sc::detail::streamed_bytes / 8 / length + 1;
  CAPTURE(length);
  const sc::any_shape extents{rows, length};
  const sc::tensor<double> x = sc::reshape(sc::arange<double>(rows * length), extents);
  const sc::tensor<double> row = sc::arange<double>(length);
  std::vector<double> memory(static_cast<std::size_t>(rows * length + 2), -1);
  double* out = memory.data() + 1;
  sc::assign(sc::view(out, extents), x - row);
  index_t wrong = 0;
  for (index_t i = 0; i < rows * length; ++i) wrong += out[i] != static_cast<double>(i - i % length) ? 1 : 0;
  CHECK(wrong == 0);
  CHECK(memory.front() == -1);
  CHECK(memory.back() == -1);
}
