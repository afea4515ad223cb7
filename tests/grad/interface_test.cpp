#include "grad/differences.hpp"

using namespace differences;

TEST_CASE("lets that are nested, residual, unused or constant") {
  reference::generator random(11);
  const auto data = draw(random, sc::shape<dyn, 1>{2});
  const auto block = [](const auto& x, const auto& w) {
    return sc::let(x, [&](const auto& h) { return h + sc::tanh(h * w); });
  };
  const auto loss = [&](const auto& x, const auto& w) {
    return sc::let(data * 2, [&](const auto& constant) {
      return sc::let(x + w, [&](const auto& /*unused*/) { return score(block(block(x * constant, w), w)); });
    });
  };
  const auto x = draw(random, sc::shape<dyn, 3>{2});
  const auto w = draw(random, sc::shape<3>{});
  CHECK(std::abs(check(loss, x, w) - loss(x, w).item()) < 1e-12);
}

TEST_CASE("a parameter may be used twice, stopped, converted or left out") {
  const fixed<2> x{2, 3};
  const sc::tensor<float, sc::shape<2>> narrow{1, 2};
  const auto [value, gradients] = sc::value_and_grad(
      [&](const auto& twice, const auto& stopped, const auto& converted, const auto& /*unused*/) {
        return sc::sum(twice * twice + stopped * sc::eval(sc::stop_gradient(stopped)) + sc::exact(x) * converted);
      },
      x, sc::flip<0>(x), narrow, x + 1);
  static_assert(std::is_same_v<std::remove_const_t<decltype(gradients)>,
                               std::tuple<fixed<2>, fixed<2>, sc::tensor<float, sc::shape<2>>, fixed<2>>>);
  CHECK(value == 13 + 13 + 8);
  CHECK(values(std::get<0>(gradients)) == list{4, 6});
  CHECK(values(std::get<1>(gradients)) == list{3, 2});
  CHECK(values(std::get<2>(gradients)) == list{2, 3});
  CHECK(values(std::get<3>(gradients)) == list{0, 0});
}

TEST_CASE("vjp sums over stretched axes, and run-time shapes are checked") {
  const sc::tensor<double> column = fixed<2, 1>{{1}, {2}};
  const sc::tensor<double> row = fixed<3>{1, 10, 100};
  const sc::tensor<double> cotangent = fixed<2, 3>{{1, 2, 3}, {4, 5, 6}};
  const auto f = [](const auto& a, const auto& b) { return a * b; };
  const auto [da, db] = sc::vjp(f, cotangent, column, row);
  CHECK(values(da) == list{321, 654});
  CHECK(values(db) == list{9, 12, 15});
  CHECK_THROWS_AS(sc::vjp(f, row, column, row), sc::shape_error);
  CHECK_THROWS_AS(sc::grad(f, column, row), sc::shape_error);
}

namespace {

template <class E, bool Allowed>
constexpr bool ways_out_are() {
  using T = fixed<2>;
  using mask = sc::tensor<bool, sc::shape<2>>;
  using indices = sc::tensor<int, sc::shape<2>>;
  static_assert(Allowed == std::is_constructible_v<T, E>);
  static_assert(Allowed == std::is_constructible_v<sc::tensor<float>, E>);
  static_assert(Allowed == std::is_assignable_v<T&, E>);
  static_assert(Allowed == requires(E e) { sc::eval(e); });
  static_assert(Allowed == requires(E e, T t) { sc::assign(t, e); });
  static_assert(Allowed == requires(E e, T t) { t += e; });
  static_assert(Allowed == requires(E e, T t) { t.view() = e; });
  static_assert(Allowed == requires(E e, T t, indices i) { sc::take<0>(t, i) = e; });
  static_assert(Allowed == requires(E e) { sc::top_k<0>(e, 1); });
  static_assert(Allowed == requires(E e, mask m) { sc::masked_select(e, m); });
  static_assert(Allowed == requires(E e, T t, mask m) { sc::masked_assign(t, m, e); });
  static_assert(Allowed == requires(E e, T t, mask m) { sc::masked_scatter(t, m, e); });
  return true;
}

[[maybe_unused]] const auto total = [](const auto& x) { return sc::sum(x); };
template <class E>
concept parameter = requires(E e) {
  sc::grad(total, e);
};

}  // namespace

// item, at and iterators refuse with a static_assert, which `requires` cannot see.
TEST_CASE("a gradient is never dropped silently") {
  const fixed<2> x{1, 2};
  const auto loss = [&](const auto& outer) {
    static_assert(ways_out_are<decltype(outer * 2), false>());
    static_assert(ways_out_are<decltype(sc::stop_gradient(outer)), true>());
    static_assert(!parameter<decltype(outer)> && parameter<fixed<2>>);
    sc::grad([&](const auto& inner) { return sc::sum(inner * outer); }, x);
    return sc::sum(outer);
  };
  CHECK_THROWS_WITH(sc::grad(loss, x), "a function used the parameter of another gradient: gradients do not nest");
}
