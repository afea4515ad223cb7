// Costly work on a stretched operand is done once for each of its own elements.
#include "support/random.hpp"

using namespace reference;
using sc::any_shape;
using sc::shape;
using sc::tensor;

namespace {

struct counted {
  float operator()(float x) const { return ++*calls, x + 1; }
  index_t* calls;
};

struct counted_lanes_op {
  static constexpr sc::cost weight = sc::cost::division;
  static inline index_t lanes = 0;
  template <sc::floating_value V>
  static V apply(const V& x) {
    lanes += index_t{sizeof(V) / sizeof(float)};
    return x;
  }
};
constexpr sc::elementwise<counted_lanes_op> counted_lanes{};

template <class Small, class Large>
void check_hoisted(const Small& small, const Large& large) {
  CAPTURE(small, large);
  generator random(0);
  tensor<float, Small> a(small);
  tensor<float, Large> b(large);
  random.fill(a), random.fill(b);
  index_t calls = 0;
  const auto expected = reference::map([](float x, float y) { return (x + 1) * 2 + y; }, read(a), read(b));
  CHECK(difference(sc::map(counted{&calls}, a) * 2 + b, expected) == "");
  CHECK(calls == (b.size() == 0 ? 0 : a.size()));
}

}  // namespace

TEST_CASE("a function of a stretched operand is called once for each of its elements") {
  for (int seed = 0; seed < 200; ++seed) {
    generator random(seed);
    const indices large = random.shape(4, 1000);
    check_hoisted(any_shape(random.operand_of(large)), any_shape(large));
  }
}

TEST_CASE("tiles do not come back to a stretched operand") {
  check_hoisted(any_shape{20000}, any_shape{3, 20000});
  check_hoisted(any_shape{20000, 1}, any_shape{20000, 3});
  check_hoisted(any_shape{40, 1, 500}, any_shape{40, 3, 500});
  check_hoisted(any_shape{2, 1}, any_shape{2, 40000});
}

TEST_CASE("static and rank-0 operands are hoisted too") {
  check_hoisted(shape<2>{}, shape<2, 2>{});
  check_hoisted(shape<8, 1>{}, shape<8, 40>{});
  check_hoisted(shape<>{}, shape<sc::dyn>{50});
}

TEST_CASE("a result that is stretched over its destination is computed once") {
  const tensor<float> row(any_shape{7});
  tensor<float> out(any_shape{50, 7});
  index_t calls = 0;
  sc::assign(out, sc::map(counted{&calls}, row));
  CHECK((calls == 7 && out(49, 6) == 1));
}

TEST_CASE("building an expression computes nothing, and reading an element computes one") {
  const tensor<float> a(any_shape{50, 7});
  index_t calls = 0;
  const auto e = sc::map(counted{&calls}, a) * 2;
  CHECK(calls == 0);
  CHECK((e(3, 4) == 2 && calls == 1));
}

TEST_CASE("a costly vector operation is hoisted") {
  const tensor<float, shape<128>> row;
  const tensor<float, shape<50, 128>> table;
  counted_lanes_op::lanes = 0;
  SECTION("static") { sc::eval(counted_lanes(row) + table); }
  SECTION("run-time") { sc::eval(counted_lanes(tensor<float>(row)) + tensor<float>(table)); }
  CHECK(counted_lanes_op::lanes == 128);
}
