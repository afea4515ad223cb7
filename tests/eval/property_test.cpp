// The planned evaluator against the naive reference, over random shapes and layouts.
#include "support/random.hpp"

using namespace reference;

namespace {

/// Writes `formula(a, b, c)` into a random layout. Each seed draws its own layouts and broadcasts.
template <class A, class B, class C, class Formula, class Scalar>
void check_case(generator& random, const indices& shape, Formula formula, Scalar scalar, double tolerance) {
  sample<A> a(random, random.operand_of(shape), true);
  sample<B> b(random, random.operand_of(shape), true);
  sample<C> c(random, random.operand_of(shape), true);
  sample<std::invoke_result_t<Scalar, A, B, C>> out(random, shape, true);
  sc::assign(out.view(), formula(a.view(), b.view(), c.view()));
  const auto expected = reference::broadcast_to(reference::map(scalar, a.values, b.values, c.values), shape);
  REQUIRE(difference(out.view(), expected, tolerance) == "");
  REQUIRE(out.gaps_are_intact());
}

template <class A, class B, class C, class Formula, class Scalar>
void check_formula(int seeds, Formula formula, Scalar scalar, double tolerance = 0) {
  // Beyond one block, one panel and one tile, with short, odd and long last axes.
  static const indices large[] = {{40000}, {9001, 3}, {3, 9001}, {70, 1030}, {130, 131}, {5, 41, 37, 3}, {3, 70, 90}};
  for (int seed = 0; seed < seeds; ++seed) {
    generator random(seed);
    const indices shape = seed % 40 == 39 ? large[seed / 40 % 7] : random.shape(seed % 10 == 0 ? 9 : 4, 2500);
    CAPTURE(seed, text_of(shape));
    check_case<A, B, C>(random, shape, formula, scalar, tolerance);
  }
}

template <class T>
void check_copies() {
  for (int seed = 0; seed < 300; ++seed) {
    CAPTURE(seed, sizeof(T));
    generator random(seed);
    indices shape = random.shape(4, seed % 20 == 0 ? 20000 : 2000);
    if (seed % 3 == 1)
      shape = {random.between(1, 70), random.between(1, 7), random.between(1, 4), random.pick({2, 3, 5, 17})};
    sample<T> from(random, random.operand_of(shape), true);
    sample<T> to(random, shape, true);
    sc::assign(to.view(), from.view());
    REQUIRE(difference(to.view(), reference::broadcast_to(from.values, shape)) == "");
    REQUIRE(to.gaps_are_intact());
  }
}

}  // namespace

TEST_CASE("a copy is right between any two layouts, at every element size") {
  check_copies<std::uint8_t>();
  check_copies<std::int16_t>();
  check_copies<float>();
  check_copies<double>();
  check_copies<std::complex<double>>();
}

TEST_CASE("a streamed result is right at any alignment and length of row") {
  namespace detail = sc::detail;
  const detail::input<float> program{};
  const detail::kernel inner = detail::map_kernel<true>(program);
  for (int seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    generator random(seed);
    const index_t length = random.pick({16, 37, 256, 511, 1024, 1500, 20011});
    const indices shape{20000 / length + 1, length};
    array<float> from = random.values<float>({length + shape[0]});
    const index_t step = random.between(0, 1), offset = random.between(1, 64);
    std::vector<char> bytes(static_cast<std::size_t>(offset + 4 * size_of(shape) + 1), 7);

    detail::operand operands[2];
    operands[0].now = {reinterpret_cast<std::byte*>(bytes.data()) + offset, 4, 4 * length};
    operands[1].now = {reinterpret_cast<std::byte*>(from.values.data()), 4 * step, 4};
    const detail::streaming around{inner, operands, 2};
    detail::streaming::run(&around, operands, shape[0], length);
    const auto* written = reinterpret_cast<const float*>(bytes.data() + offset);
    REQUIRE(difference(read_memory(written, shape, {length, 1}), read_memory(from.values.data(), shape, {1, step})) ==
            "");
    REQUIRE((bytes.data()[offset - 1] == 7 && bytes.back() == 7));
    REQUIRE(operands[1].now.data == reinterpret_cast<std::byte*>(from.values.data()));
  }
}

TEST_CASE("float arithmetic is right in any layout") {
  const auto formula = [](const auto& a, const auto& b, const auto& c) { return a * b - c + a; };
  check_formula<float, float, float>(840, formula, formula);
}

TEST_CASE("bytes wrap in any layout") {
  using byte = std::uint8_t;
  check_formula<byte, byte, byte>(
      400, [](const auto& a, const auto& b, const auto& c) { return a * b - c; },
      [](byte a, byte b, byte c) { return static_cast<byte>(a * b - c); });
}

TEST_CASE("mixed element types are right in any layout") {
  check_formula<std::uint8_t, std::int16_t, double>(
      400, [](const auto& a, const auto& b, const auto& c) { return (a - b) * c + 0.5; },
      [](int a, int b, double c) { return (a - b) * c + 0.5; });
}

TEST_CASE("masks are read and written in any layout") {
  check_formula<bool, float, std::int16_t>(
      400, [](const auto& a, const auto& b, const auto& c) { return sc::where(a, b, c) < 3 || !a; },
      [](bool a, float b, float c) { return (a ? b : c) < 3 || !a; });
}

TEST_CASE("costly parts are right whether or not they are hoisted") {
  check_formula<double, double, double>(
      560, [](const auto& a, const auto& b, const auto& c) { return sc::sqrt(sc::abs(a / 4) + sc::exp(b / 50)) * c; },
      [](double a, double b, double c) { return std::sqrt(std::abs(a / 4) + std::exp(b / 50)) * c; }, 1e-13);
}

TEST_CASE("scalar and vector kernels feed each other in any layout") {
  check_formula<float, float, float>(
      400,
      [](const auto& a, const auto& b, const auto& c) {
        return sc::map([](float x, float y) { return x - 2 * y; }, a + 1, sc::tanh(b * 0)) * c;
      },
      [](float a, float, float c) { return (a + 1) * c; });
}

TEST_CASE("complex arithmetic is right in any layout") {
  using complex = std::complex<float>;
  const auto formula = [](const auto& a, const auto& b, const auto& c) { return a * b + c; };
  check_formula<complex, complex, float>(280, formula, formula);
}

TEST_CASE("elements and iterators of an expression agree with the reference") {
  for (int seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    generator random(seed);
    const indices shape = random.shape(8, 200);
    sample<int> a(random, random.operand_of(shape), true);
    sample<int> b(random, random.operand_of(shape), true);
    const auto e = a.view() - b.view();
    REQUIRE(std::vector<int>(e.begin(), e.end()) == reference::map(std::minus<>(), a.values, b.values).values);
  }
}

TEST_CASE("rank 32 evaluates") {
  indices shape(32, 1);
  for (std::size_t axis = 0; axis < 32; axis += 3) shape[axis] = 2;
  shape[31] = 3;
  for (int seed = 0; seed < 5; ++seed) {
    CAPTURE(seed);
    generator random(seed);
    sample<float> a(random, shape);
    sample<float> b(random, random.operand_of(shape));
    REQUIRE(difference(a.view() + b.view(), reference::map(std::plus<>(), a.values, b.values)) == "");
  }
}
