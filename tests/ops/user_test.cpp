// Users' functions, operations and element types.
#include <memory>

#include "support/random.hpp"

using reference::check_values;
using sc::any_shape;
using sc::shape;
using sc::tensor;

namespace {

template <class T>
using list = tensor<T, shape<sc::dyn>>;

/// A number on the heap, so that a bitwise copy, or a missed constructor or destructor, shows.
class boxed {
 public:
  static inline int live = 0;

  boxed(long value = 0) : value_(std::make_unique<long>(value)) { ++live; }
  boxed(const boxed& other) : boxed(*other.value_) {}
  boxed& operator=(const boxed& other) { return *value_ = *other.value_, *this; }
  ~boxed() { --live; }

  friend boxed operator+(const boxed& a, const boxed& b) { return *a.value_ + *b.value_; }
  friend boxed operator*(const boxed& a, const boxed& b) { return *a.value_ * *b.value_; }
  friend boxed operator-(const boxed& a) { return -*a.value_; }
  friend boxed operator/(const boxed& a, const boxed& b) {
    if (*b.value_ == 0) throw std::domain_error("zero");
    return *a.value_ / *b.value_;
  }
  friend boxed abs(const boxed& a) { return std::labs(*a.value_); }
  friend bool operator==(const boxed& a, const boxed& b) { return *a.value_ == *b.value_; }
  friend bool operator<(const boxed& a, const boxed& b) { return *a.value_ < *b.value_; }
  friend std::ostream& operator<<(std::ostream& out, const boxed& a) { return out << *a.value_; }

 private:
  std::unique_ptr<long> value_;
};

struct lerp_op : sc::floating_operation {
  static constexpr sc::cost weight = sc::cost::cheap;
  template <sc::floating_value V>
  static constexpr V apply(const V& a, const V& b, const V& t) {
    return a + (b - a) * t;
  }
};
constexpr sc::elementwise<lerp_op> blend{};

int twice(int x) { return 2 * x; }

template <class... T>
concept can_blend = requires(const T&... x) {
  blend(x...);
};
template <class T>
concept can_subtract = requires(const T& a) {
  a - a;
};

}  // namespace

TEST_CASE("map calls a function on scalars, which keep their own types") {
  const list<std::uint8_t> bytes{200, 100};
  const auto add = [offset = std::vector{1000}](auto a, auto b, auto c) {
    static_assert(std::is_same_v<decltype(a), std::uint8_t> && std::is_same_v<decltype(c), short>);
    return a + b + c + offset[0];
  };
  check_values<int>(sc::map(add, bytes, tensor<int, shape<2, 1>>{{0}, {1}}, short{100}), {1300, 1200, 1301, 1201});
  check_values<int>(sc::map(twice, bytes), {400, 200});
  check_values<std::string>(sc::map([](int x) { return std::to_string(x); }, bytes), {"200", "100"});
}

TEST_CASE("a vectorized function sees batches, with only real values in them") {
  const sc::index_t size = GENERATE(1, 3, 100);
  list<float> a(shape<sc::dyn>{size});
  a = 3;
  int batches = 0;
  int strays = 0;
  const auto square = [&](auto x) {
    if constexpr (!std::is_same_v<decltype(x), float>) {
      ++batches;
      strays += xsimd::all(x == 3.f) ? 0 : 1;
    }
    return x * x;
  };
  const auto e = sc::map(sc::vectorized(square), a);
  const tensor result = e;
  CHECK(std::count(result.begin(), result.end(), 9.f) == size);
  CHECK((batches > 0 && strays == 0));
  CHECK(e(0) == 9);
}

TEST_CASE("a vectorized function that takes no batches runs on scalars") {
  check_values<double>(sc::map(sc::vectorized([](double x) { return x + 1; }), list<double>{1, 2}), {2, 3});
}

TEST_CASE("a user's operation broadcasts, promotes and vectorises") {
  const auto e = blend(list<std::uint8_t>{0, 100}, 200, tensor<float, shape<2, 1>>{{0}, {0.5}});
  check_values<float>(e, {0, 100, 100, 150});
  STATIC_REQUIRE(sc::detail::vectorises<std::remove_const_t<decltype(e)>>);
  STATIC_REQUIRE(blend(tensor<int, shape<1>>{2}, 4, 0.5).item() == 3);
  STATIC_REQUIRE((can_blend<list<float>, int, int> && !can_blend<list<float>, int>));
}

TEST_CASE("a type that owns memory works through its own operators") {
  {
    const list<boxed> a{1, -2, 3};
    const tensor<boxed, shape<2, 1>> column{{10}, {20}};
    check_values<boxed>(-a * column + 1, {-9, 21, -29, -19, 41, -59});
    check_values<boxed>(sc::where(a < 0, sc::abs(a), boxed(7)), {7, 2, 7});
    check_values<boxed>(sc::maximum(a, 2) + list<int>{1}, {3, 3, 4});
    CHECK(sc::minimum(2, a)(2) == boxed(2));
    std::ostringstream text;
    text << a;
    CHECK(text.str() == "[ 1 -2  3]");
    STATIC_REQUIRE(!can_subtract<list<boxed>>);
  }
  CHECK(boxed::live == 0);
}

TEST_CASE("a type that owns memory goes through scratch") {
  {
    tensor<boxed> a = tensor<int, shape<2, 2>>{{1, 2}, {3, 4}};
    a += sc::view(a.data(), any_shape{2, 2}, {1, 2});
    check_values<boxed>(a, {2, 5, 5, 8});
    a = a * (sc::view(a.data(), any_shape{2}) / 2);
    check_values<boxed>(a, {2, 10, 5, 16});
    CHECK(boxed::live == 4);

    CHECK_THROWS_AS(a = a * (sc::view(a.data(), any_shape{2}) / 0), std::domain_error);
    CHECK_THROWS_AS((a = tensor<boxed>(any_shape{5}) / 0), std::domain_error);
    CHECK(a.shape() == shape<2, 2>{});
    CHECK(boxed::live == 4);
  }
  CHECK(boxed::live == 0);
}
