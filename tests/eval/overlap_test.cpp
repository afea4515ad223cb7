// Every assignment behaves as if its right side were read in full first.
#include "support/random.hpp"

using namespace reference;
using sc::any_shape;
using sc::shape;
using sc::tensor;

namespace {

/// A destination and two inputs, laid at random over one buffer.
template <class Formula, class Scalar>
void check_overlaps(Formula formula, Scalar scalar) {
  for (int seed = 0; seed < 500; ++seed) {
    CAPTURE(seed);
    generator random(seed);
    const indices full = seed % 100 == 0 ? indices{150, 130} : random.shape(3, 600);
    const indices shapes[] = {full, random.operand_of(full), random.operand_of(full)};
    indices strides[3];
    index_t first[3];
    index_t length = 0;
    for (int k = 0; k < 3; ++k) {
      strides[k] = k > 0 && shapes[k] == full && random.one_in(2) ? strides[0] : random.strides(shapes[k]);
      const auto [below, above] = reach_of(shapes[k], strides[k]);
      first[k] = below + random.pick({0, 0, 0, 1, 2, 33, size_of(full) / 2});
      length = std::max(length, first[k] + above + 1);
    }
    array<double> memory = random.values<double>({length});
    const auto view = [&](int k) {
      return sc::view(memory.values.data() + first[k], any_shape(shapes[k]), strides[k]);
    };

    const array<double> result = reference::map(scalar, read(view(1)), read(view(2)));
    array<double> expected = memory;
    for_each_index(full, [&](const indices& index) {
      expected.values.data()[first[0] + offset_of(index, strides[0])] = result[index];
    });
    sc::assign(view(0), formula(view(1), view(2)));
    REQUIRE(difference(memory, expected) == "");
  }
}

}  // namespace

TEST_CASE("any overlap is safe in a copy") {
  const auto first = [](const auto& a, const auto& /*b*/) { return a; };
  check_overlaps(first, first);
}

TEST_CASE("any overlap is safe in a vector kernel") { check_overlaps(std::minus<>(), std::minus<>()); }

TEST_CASE("any overlap is safe in a hoisted part") {
  const auto formula = [](const auto& a, const auto& b) { return a / 4 - b; };
  check_overlaps(formula, formula);
}

TEST_CASE("any overlap is safe in a scalar kernel and the stage below it") {
  check_overlaps([](const auto& a, const auto& b) { return sc::map(std::minus<double>(), a, b) + 1; },
                 [](double a, double b) { return a - b + 1; });
}

TEMPLATE_TEST_CASE("a tensor less its own first row", "", (shape<2, 2>), (shape<sc::dyn, 2>), any_shape) {
  tensor<int, TestType> x = tensor<int, shape<2, 2>>{{1, 2}, {3, 5}};
  x -= sc::view(x.data(), shape<2>{});
  check_values<int>(x, {0, 0, 2, 3});
  x -= x(1, 0);
  check_values<int>(x, {-2, -2, 0, 1});
}

TEST_CASE("a tensor takes a view of itself at another shape") {
  tensor<int> a = tensor<int, shape<2, 3>>{{1, 2, 3}, {4, 5, 6}};
  a = sc::view(a.data(), any_shape{3, 2}, {1, 3});
  CHECK(a.shape() == shape<3, 2>{});
  check_values<int>(a, {1, 4, 2, 5, 3, 6});
  a = sc::view(a.data() + 1, any_shape{2}, {2});
  check_values<int>(a, {4, 5});
  a = a * sc::view(a.data(), any_shape{2, 1});
  check_values<int>(a, {16, 20, 20, 25});
}

TEST_CASE("bytes widen over their own memory") {
  std::vector<std::uint32_t> words(100, 0x01010101);
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(words.data());
  SECTION("static") { sc::view(words, shape<100>{}) = sc::view(bytes, shape<100>{}) + 1; }
  SECTION("run-time") { sc::view(words, any_shape{100}) = sc::view(bytes, any_shape{100}) + 1; }
  CHECK(words == std::vector<std::uint32_t>(100, 2));
}

TEST_CASE("a destination whose windows overlap is updated from its old values") {
  std::vector<int> values(41, 1);
  sc::view(values.data(), any_shape{2, 40}, {1, 1}) += 1;
  CHECK(values == std::vector<int>(41, 2));
}

TEST_CASE("a long row is updated in place once, wherever it starts") {
  constexpr sc::index_t length = 2100;
  for (sc::index_t start = 0; start < 17; ++start) {
    sc::tensor<float> whole = sc::arange<float>(length + 20);
    sc::view(whole.data() + start, sc::any_shape{length}) += 1;
    sc::index_t wrong = 0;
    for (sc::index_t i = 0; i < whole.size(); ++i) {
      wrong += whole(i) != static_cast<float>(i + (i >= start && i < start + length ? 1 : 0)) ? 1 : 0;
    }
    CHECK(wrong == 0);
  }
}
