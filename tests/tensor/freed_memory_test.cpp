// An expression or a view whose tensor is gone throws, and never reads the memory.
#include <algorithm>
#include <optional>
#include <set>
#include <thread>

#include "support/random.hpp"

using reference::check_values;
using sc::any_shape;
using sc::dyn;
using sc::shape;
using sc::tensor;

namespace {

using floats = tensor<float, shape<dyn>>;

auto doubled(const floats& x) { return x * 2; }

/// Out of line, or g++ would rightly warn of the uses that follow.
[[gnu::noinline]] void destroy(auto& held) { held.reset(); }

}  // namespace

TEMPLATE_TEST_CASE("an expression throws once its tensor is destroyed", "", shape<dyn>, shape<5000>, any_shape) {
  std::optional<tensor<float, TestType>> a(std::in_place, shape<5000>{});
  tensor<float, TestType> out = *a + 7;
  const auto e = *a * 2;
  const auto total = sc::sum(*a);
  destroy(a);
  const tensor<float, TestType> successor(shape<5000>{});  // it takes the same generation cells
  CHECK_THROWS_WITH(out = e, StartsWith("a tensor was destroyed while an expression borrowed it"));
  CHECK_THROWS_AS(e(0), std::logic_error);
  CHECK_THROWS_AS(total.item(), std::logic_error);
  CHECK(out(0) == 7);
}

TEST_CASE("an expression throws once its tensor has moved house") {
  std::vector<floats> all{floats{1, 2, 3}};
  const auto e = all[0] * 2;
  const auto viewed = sc::flip(all[0]) * 2;
  all.resize(all.capacity() + 1);
  CHECK_THROWS_AS(floats(e), std::logic_error);
  check_values<float>(viewed, {6, 4, 2});

  const auto of_a_temporary = doubled(floats{1, 2, 3});
  CHECK_THROWS_AS(floats(of_a_temporary), std::logic_error);
}

TEST_CASE("an expression follows its tensor through a swap, and a view its elements") {
  floats a{1, 2}, b{3, 4};
  const auto of_tensor = a + 0;
  const auto of_view = a.view() + 0;
  std::swap(a, b);
  check_values<float>(of_tensor, {3, 4});
  check_values<float>(of_view, {1, 2});
  b = b * 10;
  check_values<float>(of_view, {10, 20});
  b = floats{5, 6};
  CHECK_THROWS_AS(floats(of_view), std::logic_error);
}

TEST_CASE("every kind of view knows when its elements are gone") {
  using matrix = tensor<float, shape<dyn, dyn>>;
  matrix w{{1, 2}, {3, 4}};
  matrix other = w;
  sc::tensor_view<float> rebound = other;
  rebound.rebind(w);
  const auto views =
      std::tuple(sc::transpose(w), sc::slice(w, 0), sc::flatten(w), sc::flatten(sc::transpose(w)),
                 sc::broadcast_to(w, shape<3, 2, 2>{}), sc::expect<shape<2, 2>>(w), sc::unnamed(sc::transpose(w)),
                 sc::strided_view<const float>(w), rebound, sc::rows(w)[1]);
  const auto each = [&](auto check) { std::apply([&](const auto&... view) { (check(view), ...); }, views); };
  each([](const auto& view) { CHECK(sc::max(view).item() >= 2); });

  SECTION("a new value of the same shape") { w = sc::eval(w + 1); }
  SECTION("a larger expression") { w = sc::tile<2, 1>(w); }
  SECTION("a larger copy") { w = other = sc::tile<2, 1>(w); }
  each([](const auto& view) { CHECK_THROWS_WITH(sc::eval(view * 2), StartsWith("a view was used after")); });
  CHECK_THROWS_AS(rebound = 0, std::logic_error);
  CHECK_THROWS_AS(rebound.at(0, 0), std::logic_error);
  CHECK_THROWS_AS(rebound.begin(), std::logic_error);
}

TEST_CASE("random moves, swaps and destructions leave each expression right, or throwing") {
  reference::generator random(GENERATE(range(0, 5)));
  struct slot {
    std::optional<floats> values;
    int object = 0;
    int elements = 0;
  };
  struct watcher {
    decltype(std::declval<floats&>() + 0) of_tensor;
    sc::tensor_view<float, shape<dyn>> view;
    int object;
    int elements;
  };
  slot slots[4];
  std::deque<watcher> watchers;
  int next = 0;
  for (int step = 0; step < 300; ++step) {
    slot& a = slots[random.between(0, 3)];
    slot& b = slots[random.between(0, 3)];
    if (!a.values || random.one_in(4)) {
      a.object = a.elements = ++next;
      a.values.emplace(floats{static_cast<float>(next)});
    } else if (b.values && &a != &b && random.one_in(2)) {
      std::swap(*a.values, *b.values);
      std::swap(a.elements, b.elements);
    } else {
      *a.values = floats{static_cast<float>(a.elements = ++next)};
    }
    watchers.push_back({*a.values + 0, *a.values, a.object, a.elements});
    if (watchers.size() > 8) watchers.pop_front();

    const auto value_or_zero = [](const auto& e) {
      try {
        return static_cast<int>(e.item());
      } catch (const std::logic_error&) {
        return 0;
      }
    };
    for (const watcher& w : watchers) {
      int held = 0, viewed = 0;
      for (const slot& s : slots) {
        if (s.object == w.object) held = s.elements;
        if (s.elements == w.elements) viewed = s.elements;
      }
      REQUIRE((value_or_zero(w.of_tensor) == held && value_or_zero(w.view) == viewed));
    }
  }
}

TEST_CASE("generation cells that other threads retire are used again") {
  using sc::detail::generation_cells;
  std::set<const void*> seen;
  for (int round = 0; round < 20; ++round) {
    std::vector<sc::detail::generation_cell*> cells(1000);
    for (auto*& cell : cells) seen.insert(cell = generation_cells::of_this_thread().take());
    std::thread([&] {
      for (auto* cell : cells) generation_cells::of_this_thread().retire(cell);
    }).join();
  }
  CHECK(seen.size() < 2000);
}

TEST_CASE("an iterator outlives the expression that made it") {
  const floats a{1, -5, 3};
  const auto greatest = std::max_element(sc::abs(a).begin(), sc::abs(a).end());
  const auto owning = (floats{4, 5} + 1).begin();
  const auto last_sum = std::prev(sc::cumsum(a).end());
  const auto row = sc::rows(a * 2).begin();
  CHECK((*greatest == 5 && owning[1] == 6 && *last_sum == -1 && row[2].item() == 6));
}
