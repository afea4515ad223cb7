// Patterns from models, and faults that users of other array libraries have met.
#include <complex>

#include "views/naive.hpp"

using namespace naive;
using sc::ellipsis;
using sc::range;

TEMPLATE_TEST_CASE("an overlapping assignment reads first", "", (shape<2, 2>), (shape<dyn, 2>), any_shape) {
  tensor<int, TestType> x = tensor<int, shape<2, 2>>{{1, 2}, {3, 5}};
  x = sc::transpose(x);
  check_values<int>(x, {1, 3, 2, 5});
  x = sc::transpose(x);
  x -= sc::slice(x, 0);
  check_values<int>(x, {0, 0, 2, 3});
}

TEMPLATE_TEST_CASE("one tensor on both sides, or at two shapes", "", shape<3>, shape<dyn>, any_shape) {
  tensor<int, TestType> a = tensor<int, shape<3>>{2, 3, 5};
  check_values<int>(a * sc::unsqueeze<1>(a), {4, 6, 10, 6, 9, 15, 10, 15, 25});
  a = sc::take<0>(a, {2, 0, 1});
  check_values<int>(a, {5, 2, 3});
  sc::slice(a, range<1, none>()) = sc::slice(a, range<none, -1>());
  check_values<int>(a, {5, 5, 2});
}

TEST_CASE("a row broadcast a million times is still one row") {
  tensor<std::int64_t, shape<4>> row{1, 2, 3, 4};
  const auto table = sc::broadcast_to<shape<1000000, 4>>(row);
  CHECK((table.strides()[0] == 0 && table.strides()[1] == 1));
  CHECK(table.nbytes() == 32000000);
  CHECK(table.data() == row.data());
  row(2) = 30;
  CHECK(table(999999, 2) == 30);
}

TEMPLATE_TEST_CASE("broadcasting equals tiling first", "", (shape<64, 1, 128>), any_shape) {
  const auto x = tensor_of<shape<64, 50, 128>>(counting({64, 50, 128}));
  const auto context = tensor_of<TestType>(counting({64, 1, 128}));
  const tensor sum = x + context;
  CHECK(std::ranges::equal(sum, sc::eval(x + sc::tile<1, 50, 1>(context))));
  CHECK(sum(63, 49, 127) == x(63, 49, 127) + context(63, 0, 127));
}

TEMPLATE_TEST_CASE("a rotary embedding turns each pair", "", (shape<3, 5, 36>), (shape<dyn, 5, 36>), any_shape) {
  generator random(1);
  tensor<float, TestType> x(shape<3, 5, 36>{});
  random.fill(x);
  tensor<float, shape<5, 18>> c;
  tensor<float, shape<5, 18>> s;
  for (int i = 0; i < 90; ++i) {
    c.data()[i] = std::cos(static_cast<float>(i));
    s.data()[i] = std::sin(static_cast<float>(i));
  }
  // Pair k is the elements at `step * k` and `gap` further on.
  const auto error_of = [&](const tensor<float, TestType>& y, int step, int gap) {
    float worst = 0;
    for_each_index({3, 5, 18}, [&](const indices& i) {
      const std::complex<float> before(x(i[0], i[1], step * i[2]), x(i[0], i[1], step * i[2] + gap));
      const std::complex<float> after(y(i[0], i[1], step * i[2]), y(i[0], i[1], step * i[2] + gap));
      worst += std::abs(after - before * std::complex<float>(c(i[1], i[2]), s(i[1], i[2])));
      worst += std::abs(std::abs(after) - std::abs(before));
    });
    return worst;
  };

  const auto even = sc::slice(x, ellipsis, range<0, none, 2>());
  const auto odd = sc::slice(x, ellipsis, range<1, none, 2>());
  CHECK(error_of(sc::reshape(sc::stack<-1>(even * c - odd * s, even * s + odd * c), x.shape()), 2, 1) < 5e-3f);
  const auto [low, high] = sc::split<-1, 2>(x);
  CHECK(error_of(sc::concat<-1>(low * c - high * s, low * s + high * c), 1, 18) < 5e-3f);
}

TEMPLATE_TEST_CASE("a class token and positions", "", fixed, mixed, unranked) {
  const ints a = counting({2, 3, 4});
  const ints first = plus(counting({1, 1, 4}), 100);
  const ints positions = counting({9, 4});
  const auto x = tensor_of<typename TestType::type>(a);
  const auto token = tensor_of<shape<1, 1, 4>>(first);
  const auto table = tensor_of<shape<9, 4>>(positions);

  const auto tokens = sc::concat<1>(sc::expand(token, {x.extent(0), -1, -1}), x);
  check(tokens + sc::slice(table, range(0, tokens.extent(1))),
        reference::map(std::plus<int>(), joined(tiled(first, {2, 1, 1}), a, 1), sliced(positions, 0, {0, 4})));
  static_assert(std::is_same_v<sc::shape_of<decltype(sc::concat<1>(sc::expand<2, -1, -1>(token), x))>,
                               gives<TestType, shape<2, 4, 4>>>);
}

TEST_CASE("a five-point stencil of slices may update its grid in place") {
  const index_t n = 150;
  generator random(2);
  const ints a = random.values<int>({n, n});
  auto grid = tensor_of<dyn2>(a);
  const auto shifted = [&](index_t i, index_t j) {
    return sc::slice(grid, range(1 + i, n - 1 + i), range(1 + j, n - 1 + j));
  };
  shifted(0, 0) += shifted(-1, 0) + shifted(1, 0) + shifted(0, -1) + shifted(0, 1);
  check(grid, build(a.shape, [&](const indices& i) {
          const int* p = &a[i];
          return std::min(i[0], i[1]) == 0 || std::max(i[0], i[1]) == n - 1 ? *p : *p + p[-n] + p[n] + p[-1] + p[1];
        }));
}
