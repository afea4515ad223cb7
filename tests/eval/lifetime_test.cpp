// What an expression owns, copies and borrows. A sanitiser sees what these checks might miss.
#include "support/reference.hpp"

using reference::check_values;
using sc::any_shape;
using sc::shape;
using sc::tensor;

namespace {

template <class S>
tensor<int, S> make() {
  return tensor<int, shape<3>>{1, 2, 3};
}

template <class S>
auto from_locals(int scale) {
  tensor<int, S> local = make<S>();
  const auto inner = std::move(local) - 1;
  return inner * scale + inner;
}

}  // namespace

TEMPLATE_TEST_CASE("an expression owns its temporaries, and copies scalars and expressions", "", shape<3>, any_shape) {
  const tensor<int, TestType> a = make<TestType>();
  const auto e = (make<TestType>() - 1) * 2 + a;
  const auto returned = from_locals<TestType>(10);
  check_values<int>(e, {1, 4, 7});
  check_values<int>(returned, {0, 11, 22});
}

TEST_CASE("every way of building a node keeps a temporary's shape") {
  CHECK((make<any_shape>() * 0.5).size() == 3);
  CHECK((-make<any_shape>()).size() == 3);
  CHECK((make<any_shape>() < 1L << 40).size() == 3);
  CHECK(sc::astype<float>(make<any_shape>()).size() == 3);
  CHECK(sc::where(make<any_shape>(), 1, 2).size() == 3);
  CHECK(sc::map(std::negate<int>(), make<any_shape>()).size() == 3);
}

TEST_CASE("an expression stays usable after it is moved into another") {
  auto e = make<any_shape>() + 1;
  const auto outer = std::move(e) * 2;
  CHECK((outer(2) == 8 && e(2) == 4));  // NOLINT(bugprone-use-after-move)
}

TEST_CASE("a named tensor is borrowed, so later writes show") {
  tensor<int> a = make<any_shape>();
  const auto e = a + 1;
  a(0) = 10;
  check_values<int>(e, {11, 3, 4});
  a = make<any_shape>();  // new memory of the same shape
  check_values<int>(e, {2, 3, 4});
}

TEST_CASE("evaluation throws, and writes nothing, if a borrowed tensor was resized") {
  tensor<int> a = make<any_shape>();
  tensor<int> out = a;
  const auto e = a + 1;
  SECTION("smaller") { a = tensor<int>(any_shape{2}); }
  SECTION("reshaped") { a = tensor<int>(any_shape{3, 1}); }
  SECTION("moved from") { const tensor<int> taken = std::move(a); }
  CHECK_THROWS_WITH(out = e, StartsWith("a tensor was resized from (3,) to "));
  CHECK_THROWS_AS(e(0), sc::shape_error);
  check_values<int>(out, {1, 2, 3});
}

TEST_CASE("a tensor is valid after a user's function throws") {
  tensor<int> a = make<any_shape>();
  const auto fail = [](int) -> int { throw std::runtime_error("no"); };
  const tensor<int> other(GENERATE(any_shape{3, 1}, any_shape{100}));
  CHECK_THROWS_AS(a = sc::map(fail, other), std::runtime_error);
  check_values<int>(a, {1, 2, 3});
  CHECK(sc::detail::scratch_stack::of_this_thread().position().current == nullptr);
}

TEST_CASE("a user's function may itself evaluate") {
  const auto inner = [](int x) {
    tensor<int> t = make<any_shape>();
    t += sc::view(t.data(), any_shape{1});
    return t(2) * x;
  };
  check_values<int>(sc::map(inner, make<any_shape>()) + tensor<int, shape<2, 1>>{{0}, {1}}, {4, 8, 12, 5, 9, 13});
}
