#include "support/reference.hpp"

using reference::check_values;
using sc::any_shape;
using sc::dyn;
using sc::shape;
using sc::tensor;

namespace {

template <class S, class E>
concept can_expect = requires(E& e) {
  sc::expect<S>(e);
};

tensor<int> make() { return tensor<int, shape<2, 2>>{{1, 2}, {3, 4}}; }

}  // namespace

TEST_CASE("expect retypes a named tensor or a view with no copy") {
  tensor<int> a = make();
  const auto typed = sc::expect<shape<dyn, 2>>(a);
  STATIC_REQUIRE(std::is_same_v<sc::shape_of<decltype(typed)>, shape<dyn, 2>>);
  typed(0, 1) = 9;
  CHECK(a(0, 1) == 9);
  check_values<int>(sc::expect<shape<2, 2>>(sc::view(a.data(), any_shape{2, 2}, {1, 2})), {1, 3, 9, 4});
  CHECK(sc::expect<any_shape>(typed).shape() == shape<2, 2>{});
}

TEST_CASE("expect keeps a temporary or an expression alive") {
  const auto kept = sc::expect<shape<2, 2>>(make());
  const auto lazy = sc::expect<shape<dyn, 2>>(make() * 2);
  STATIC_REQUIRE(std::is_same_v<sc::shape_of<decltype(kept + lazy)>, shape<2, 2>>);
  check_values<int>(kept + lazy, {3, 6, 9, 12});
}

TEST_CASE("expect refuses another shape, and does not broadcast") {
  const tensor<int> a(any_shape{2, 1});
  CHECK_THROWS_WITH((sc::expect<shape<dyn, 3>>(a)), StartsWith("cannot take (2, 1) as (dyn, 3)"));
  CHECK_THROWS_AS(sc::expect<shape<2>>(a), sc::shape_error);
  CHECK_THROWS_AS((sc::expect<shape<1, 2, 1>>(a + 1)), sc::shape_error);
  STATIC_REQUIRE(can_expect<shape<2, dyn>, tensor<int, shape<dyn, 3>>>);
  STATIC_REQUIRE(!can_expect<shape<2, 4>, tensor<int, shape<dyn, 3>>>);
  STATIC_REQUIRE((!can_expect<shape<3>, tensor<int, shape<1, 3>>> && !can_expect<shape<3>, int>));
}
