#include "names/names.hpp"

using namespace names;
using sc::dims;
using sc::dyn;
using sc::shape;
using list = std::vector<int>;

TEST_CASE("a name selects the axis that it labels") {
  auto x = counting(activations{2, 3});
  CHECK(x.extent<token>() == 3);
  CHECK(values(sc::slice<feature, batch>(x, 1, -1)) == list{13, 17, 21});
  CHECK(values(sc::slice<token, feature>(x, sc::range(1, 3), 0)) == list{4, 8, 16, 20});
  CHECK_THROWS_AS(sc::slice<token>(x, 3), std::out_of_range);
  CHECK(sc::sum<token>(x)(1, 0) == 12 + 16 + 20);
  CHECK(sc::take<token>(x, {2, 0})(1, 0, 1) == 21);
  CHECK(sc::stack<token>(x, -x)(1, 1, 2, 3) == -23);
  sc::slice<token>(x, 1)(1, 2) = -1;
  CHECK(x(1, 1, 2) == -1);
}

TEST_CASE("align_to, rename, unnamed and expect are views") {
  auto table = counting(dims<batch, token>{2, 3});
  const auto aligned = sc::align_to<token, feature, batch>(table);
  CHECK(aligned.shape() == shape<3, 1, 2>{});
  CHECK(values(aligned) == list{0, 3, 1, 4, 2, 5});
  CHECK(sc::align_to<token, batch>(table + 1)(2, 1) == 6);
  CHECK(sc::rename<token, key>(table).data() == table.data());
  CHECK(sc::unnamed(table).data() == table.data());

  const auto any = counting(sc::any_shape{2, 3, 4});
  CHECK(sc::expect<activations>(any).extent<token>() == 3);
  CHECK_THROWS_WITH(sc::expect<activations>(counting(sc::any_shape{2, 3, 5})), ContainsSubstring("feature=4"));
}

TEST_CASE("a named run-time axis never stretches") {
  auto many = counting(dims<batch, feature>{2});
  const auto one = counting(dims<batch, feature>{1});
  CHECK_THROWS_WITH(many + one, StartsWith("cannot broadcast (batch=2, feature=4) with (batch=1, feature=4): a named"));
  CHECK_THROWS_AS(one + many, sc::shape_error);
  CHECK_THROWS_AS(sc::unnamed(many) + one, sc::shape_error);
  CHECK_THROWS_AS(one + sc::unnamed(many), sc::shape_error);
  CHECK_THROWS_AS(one + sc::zeros<int>(shape<2, 4>{}), sc::shape_error);
  CHECK_THROWS_AS(sc::zeros<int>(sc::any_shape{2, 4}) + one, sc::shape_error);
  CHECK_THROWS_AS(sc::broadcast_to(one, shape<2, 4>{}), sc::shape_error);
  CHECK_THROWS_AS(sc::assign(many, one), sc::shape_error);
  CHECK_THROWS_AS(many.view() = one, sc::shape_error);
  CHECK_THROWS_AS(many += one, sc::shape_error);
  CHECK(values(many) == list{0, 1, 2, 3, 4, 5, 6, 7});
}

TEST_CASE("a missing axis, a static 1, keepdims and an unnamed 1 do stretch") {
  auto many = counting(dims<batch, feature>{2});
  const auto one = counting(dims<batch, feature>{1});
  CHECK((many + counting(dims<feature>{}))(1, 3) == 10);
  CHECK((many + counting(dims<sc::sized<batch, 1>, feature>{}))(1, 3) == 10);
  CHECK((many + sc::unnamed(one))(1, 3) == 10);
  CHECK((many - sc::max<batch>(many, sc::keepdims))(0, 3) == -4);
  many += sc::align_to<batch, feature>(counting(dims<batch>{2}));
  CHECK(values(many) == list{0, 1, 2, 3, 5, 6, 7, 8});
}

TEST_CASE("exact refuses to broadcast") {
  auto table = counting(shape<dyn, dyn>{2, 2});
  const auto row = counting(shape<dyn, dyn>{1, 2});
  CHECK((sc::exact(table) - table * 2)(1, 1) == -3);
  CHECK((sc::exact(row) * 2)(0, 1) == 2);
  CHECK_THROWS_AS(sc::exact(table) - row, sc::shape_error);
  CHECK_THROWS_AS(table - sc::exact(row), sc::shape_error);
  CHECK_THROWS_AS(sc::exact(row) == counting(sc::any_shape{2}), sc::shape_error);
  CHECK_THROWS_AS(table += sc::exact(row), sc::shape_error);
  CHECK_THROWS_AS(sc::assign(table, sc::exact(row)), sc::shape_error);
  CHECK(values(table) == list{0, 1, 2, 3});
}

TEST_CASE("names are printed") {
  struct local : sc::axis<2> {};
  CHECK(sc::to_string(activations{2, 3}) == "(batch=2, token=3, feature=4)");
  CHECK(sc::to_string(dims<sc::dim<5>, sc::sized<feature, 1>>{}) == "(5, feature=1)");
  CHECK(sc::to_string(dims<local>{}) == "(local=2,)");
  CHECK(sc::to_string(sc::broadcast_shapes(activations{2, 3}, sc::any_shape{4})) == "(2, 3, 4)");
}
