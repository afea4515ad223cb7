// Parameters that hold several tensors, and gradients that go into existing ones.
#include <map>

#include "grad/differences.hpp"

using namespace differences;

namespace {

template <class W, class B>
struct affine {
  W w;
  B b;
};

template <class Layer, class Head>
struct network {
  std::vector<Layer> layers;
  Head head;
  int repeats = 1;
  double gain = 1;
  std::string name;
};

using pair_of = fixed<2>;
using any_list = sc::tensor<double, sc::shape<dyn>>;

const auto weighted_total = [](const auto& a, const auto& b) { return sc::sum(a * b); };

struct ignores_parameters {
  auto operator()(const auto&...) const { return fixed<>(); }
};

template <class P>
concept differentiable_tree = requires(const P& p) {
  sc::grad(ignores_parameters{}, p);
};
template <class Into, class P>
concept takes_gradient_of = requires(const P& p) {
  sc::grad_into(std::declval<Into>(), ignores_parameters{}, p);
};

struct untemplated {
  pair_of w;
};
template <class T>
struct templated_on_elements {
  sc::tensor<T, sc::shape<2>> w;
};
template <class W>
struct half_templated {
  W w;
  pair_of b;
};
template <class W>
struct hides_tensors {
  W w;
  untemplated inner;
};
template <class W>
struct with_base : untemplated {
  W own;
};
template <class W>
struct with_c_array {
  W w[2];
};
template <class W>
struct with_optional {
  W w;
  std::optional<W> b;
};

}  // namespace

TEST_CASE("tuples, pairs, arrays and vectors of tensors, nested") {
  const pair_of x{1, 2};
  const std::vector<std::array<any_list, 2>> grid{{any_list{1, 2}, any_list{3, 4}}, {any_list{5}, any_list{6, 7}}};
  const auto [dt, dg] = sc::grad(
      [](const auto& t, const auto& g) {
        const auto& [first, rest] = t;
        return sc::sum(first * rest.first + g[0][1] * g.back()[0] * rest.second);
      },
      std::tuple(x, std::pair(sc::flip(x), x * 10)), grid);
  static_assert(std::is_same_v<decltype(dt), const std::tuple<pair_of, std::pair<pair_of, pair_of>>>);
  static_assert(std::is_same_v<decltype(dg), decltype(grid)>);
  CHECK(values(std::get<0>(dt)) == list{2, 1});
  CHECK(values(std::get<1>(dt).first) == list{1, 2});
  CHECK(values(std::get<1>(dt).second) == list{15, 20});
  CHECK(values(dg[0][0]) == list{0, 0});
  CHECK(values(dg[0][1]) == list{50, 100});
  CHECK(values(dg[1][0]) == list{110});
  CHECK(values(dg[1][1]) == list{0, 0});
}

TEST_CASE("aggregates pass their settings on, and may hold vectors") {
  using model = network<affine<pair_of, fixed<>>, pair_of>;
  const model net{{{{1, 2}, 3}, {{4, 5}, 6}}, {7, 8}, 3, 0.5, "a name that is too long to be stored in the string"};
  const auto loss = [&](const auto& m) {
    CHECK(m.name == net.name);
    return sc::sum(m.layers.at(0).w * m.head + m.layers[1].b) * (m.repeats * m.gain);
  };
  const auto [value, gradients] = sc::value_and_grad(loss, net);
  const model& slopes = std::get<0>(gradients);
  CHECK(value == 1.5 * (7 + 16 + 12));
  CHECK(values(slopes.head) == list{1.5, 3});
  CHECK(values(slopes.layers[0].w) == list{10.5, 12});
  CHECK((slopes.layers[0].b.item() == 0 && slopes.layers[1].b.item() == 3));
  CHECK((slopes.repeats == 0 && slopes.gain == 0 && slopes.name.empty()));

  model into = net;
  CHECK(sc::grad_into(into, loss, net) == value);
  CHECK(values(into.layers[0].w) == list{10.5, 12});
  CHECK(values(into.layers[1].w) == list{0, 0});
  CHECK(into.repeats == 3);
}

TEST_CASE("a parameter whose tensors cannot all be named is refused") {
  STATIC_REQUIRE(differentiable_tree<affine<pair_of, std::vector<any_list>>>);
  STATIC_REQUIRE(differentiable_tree<std::span<const pair_of>>);
  STATIC_REQUIRE(differentiable_tree<pair_of[2]>);
  STATIC_REQUIRE(!differentiable_tree<untemplated>);
  STATIC_REQUIRE(!differentiable_tree<std::vector<untemplated>>);
  STATIC_REQUIRE(!differentiable_tree<templated_on_elements<double>>);
  STATIC_REQUIRE(!differentiable_tree<half_templated<pair_of>>);
  STATIC_REQUIRE(!differentiable_tree<hides_tensors<pair_of>>);
  STATIC_REQUIRE(!differentiable_tree<with_base<pair_of>>);
  STATIC_REQUIRE(!differentiable_tree<with_c_array<pair_of>>);
  STATIC_REQUIRE(!differentiable_tree<with_optional<pair_of>>);
  STATIC_REQUIRE(!differentiable_tree<affine<pair_of, double>>);
  STATIC_REQUIRE(!differentiable_tree<affine<pair_of, sc::tensor<int>>>);
  STATIC_REQUIRE(!differentiable_tree<std::vector<double>>);
  STATIC_REQUIRE(!differentiable_tree<std::map<int, pair_of>>);
}

TEST_CASE("grad_into refuses destinations that cannot be right") {
  using two = std::array<pair_of, 2>;
  STATIC_REQUIRE(takes_gradient_of<std::tuple<pair_of&>, pair_of>);
  STATIC_REQUIRE(takes_gradient_of<std::tuple<sc::tensor_view<float>>, pair_of>);
  STATIC_REQUIRE(takes_gradient_of<std::vector<any_list>&, two>);
  STATIC_REQUIRE(!takes_gradient_of<std::tuple<pair_of>, pair_of>);
  STATIC_REQUIRE(!takes_gradient_of<std::tuple<two>, two>);
  STATIC_REQUIRE(!takes_gradient_of<std::tuple<const pair_of&>, pair_of>);
  STATIC_REQUIRE(!takes_gradient_of<const affine<pair_of, pair_of>&, affine<pair_of, pair_of>>);
  STATIC_REQUIRE(!takes_gradient_of<std::tuple<fixed<3>&>, pair_of>);
  STATIC_REQUIRE(!takes_gradient_of<std::tuple<sc::tensor<int>&>, pair_of>);
  STATIC_REQUIRE(!takes_gradient_of<std::tuple<pair_of&, pair_of&>, pair_of>);
  STATIC_REQUIRE(!takes_gradient_of<std::array<pair_of, 3>&, two>);
  STATIC_REQUIRE(!takes_gradient_of<pair_of&, two>);
}

TEST_CASE("grad_into writes views, and the parameters themselves") {
  pair_of a{1, 2}, b{3, 4};
  sc::tensor<float, sc::shape<2, 2>> both;
  CHECK(sc::grad_into(std::tuple(sc::slice(both, sc::all, 0), sc::slice(both, sc::all, 1)), weighted_total, a, b) ==
        11);
  CHECK(values(both) == list{3, 1, 4, 2});

  CHECK(sc::grad_into(std::tie(a, b), weighted_total, a, b) == 11);
  CHECK(values(a) == list{3, 4});
  CHECK(values(b) == list{1, 2});
}

TEST_CASE("grad_into refuses strided destinations only if they share an element") {
  const any_list a{1, 2}, b{3, 4};
  any_list memory{9, 9, 9, 9, 9, 9};
  for (const sc::index_t step : {-2, -1, 1, 2, 3}) {
    for (sc::index_t start = std::max<sc::index_t>(0, -step); start + step < 6 && start < 6; ++start) {
      CAPTURE(step, start);
      memory = 9;
      const auto strided = sc::view(memory.data() + start, a.shape(), {step});
      const auto contiguous = sc::view(memory.data() + 2, a.shape());
      const auto write = [&] { sc::grad_into(std::tuple(strided, contiguous), weighted_total, a, b); };
      if (start / 2 == 1 || (start + step) / 2 == 1) {
        CHECK_THROWS_WITH(write(), ContainsSubstring("overlap"));
        CHECK(values(memory) == list(6, 9));
      } else {
        write();
        CHECK((values(strided) == list{3, 4} && values(contiguous) == list{1, 2}));
      }
    }
  }
}

TEST_CASE("grad_into writes nothing if it throws") {
  const any_list a{1, 2}, b{3, 4};
  any_list fits{9, 9}, other{9, 9}, longer{9, 9, 9}, single{9};
  CHECK_THROWS_WITH(sc::grad_into(std::tie(fits, longer), weighted_total, a, b),
                    ContainsSubstring("cannot write a gradient of shape"));
  CHECK_THROWS_AS(sc::grad_into(std::tie(fits, single), weighted_total, a, b), sc::shape_error);
  CHECK_THROWS_AS(sc::grad_into(std::tie(fits, other), weighted_total, a, single), sc::shape_error);
  CHECK_THROWS_WITH(sc::grad_into(std::tie(fits, fits), weighted_total, a, b), ContainsSubstring("overlap"));
  CHECK_THROWS_WITH(sc::grad_into(std::tie(fits, longer), weighted_total, a, any_list{1, 2, 3}),
                    ContainsSubstring("cannot broadcast"));
  auto stretched = sc::view(single.data(), a.shape(), {0});
  CHECK_THROWS_WITH(sc::grad_into(std::tie(fits, stretched), weighted_total, a, b), ContainsSubstring("stride 0"));

  std::vector<any_list> too_few{fits};
  CHECK_THROWS_WITH(sc::grad_into(too_few, ignores_parameters{}, std::vector{a, b}),
                    "cannot write the gradients of 2 parameters into 1");
  for (const any_list& kept : {fits, other, longer, single, too_few[0]})
    CHECK(values(kept) == list(values(kept).size(), 9));
}
