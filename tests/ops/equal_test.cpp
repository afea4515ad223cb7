#include "support/reference.hpp"

using sc::shape;
using sc::tensor;

namespace {

template <class T>
using list = tensor<T, shape<sc::dyn>>;

template <class A, class B>
concept can_be_close = requires(const A& a, const B& b) {
  sc::allclose(a, b);
};

}  // namespace

TEST_CASE("array_equal needs the same shape and values, not the same type") {
  const list<float> a{1, 1};
  CHECK(sc::array_equal(a, list<int>{1, 1}));
  CHECK(sc::array_equal(list<float>(), list<float>()));
  CHECK(!sc::array_equal(a, list<float>{1}));
  CHECK(!sc::array_equal(a, tensor<float, shape<1, 2>>{{1, 1}}));
  CHECK(!sc::array_equal(list<float>{NAN}, list<float>{NAN}));
  CHECK(!sc::array_equal(list<std::int64_t>{-1}, list<std::uint64_t>{UINT64_MAX}));
  STATIC_REQUIRE(sc::array_equal(tensor<int, shape<2>>{1, 2}, tensor<int, shape<2>>{0, 1} + 1));
}

TEST_CASE("one difference is found at any position") {
  const list<float> zeros(shape<sc::dyn>{75});
  for (sc::index_t at = 0; at < zeros.size(); ++at) {
    list<float> other = zeros;
    other(at) = 1;
    CHECK((!sc::array_equal(zeros, other) && !sc::allclose(zeros, other)));
  }
}

TEST_CASE("allclose follows NumPy's formula") {
  const auto close = [](float a, float b, auto... tolerances) {
    return sc::allclose(list<float>{a}, list<float>{b}, tolerances...);
  };
  CHECK((close(1000.005f, 1000) && !close(1000.02f, 1000)));
  CHECK((close(5e-9f, 0) && !close(2e-8f, 0) && close(0.5, 0, 0.0, 0.5)));
  CHECK((close(1, 2, 0.5) && !close(2, 1, 0.5)));
  CHECK((close(INFINITY, INFINITY) && !close(-INFINITY, INFINITY) && !close(1, INFINITY) && !close(NAN, NAN)));
}

TEST_CASE("allclose broadcasts, and does not wrap integers") {
  CHECK(sc::allclose(list<std::uint8_t>{1, 2}, 3, 0, 2));
  CHECK(sc::allclose(list<std::complex<float>>{{1, 1e-7f}}, 1.0));
  CHECK_THROWS_AS(sc::allclose(list<float>{1, 2}, list<float>{1, 2, 3}), sc::shape_error);
  STATIC_REQUIRE(!can_be_close<tensor<float, shape<2>>, tensor<float, shape<3>>>);
  STATIC_REQUIRE(!can_be_close<list<float>, std::string>);
}
