// Sources inside sources: each lazy formula against the same steps taken one at a time.
#include <shapecast/shapecast.hpp>

#include "support/lanes.hpp"

using namespace reference;
using sc::keepdims;
using sc::tensor;

namespace {

constexpr auto lazily = [](const auto& e) { return e; };
constexpr auto eagerly = [](const auto& e) { return tensor<float>(e); };

}  // namespace

TEST_CASE("reductions, scans and lets nest along any axes, and read their operand once") {
  const int seed = GENERATE(range(0, 120));
  generator random(seed);
  const tensor<float> x = random_floats(seed % 2 == 0 ? random.shape(4, 90000, 1) : shape_for(random, seed, 1));
  const auto any_axis = [&] { return random.between(-x.rank(), x.rank() - 1); };
  const indices axis = {any_axis(), any_axis(), any_axis()};
  const indices order = random.permutation(static_cast<std::size_t>(x.rank()));
  INFO("seed " << seed << ", shape " << sc::to_string(x.shape()) << ", axes " << text_of(axis) << text_of(order));
  if (x.size() == 0) return;
  index_t calls = 0;
  const auto check = [&](auto formula) {
    const tensor<float> expected = formula(x, eagerly);
    calls = 0;
    CHECK(sc::allclose(tensor<float>(formula(sc::map(counter{&calls}, x), lazily)), expected, 1e-4, 1e-4));
    CHECK(calls == x.size());
  };
  const auto centre = [](auto e, index_t along) {
    return sc::let(std::move(e), [&](const auto& y) { return y - sc::max(y, along, keepdims); });
  };
  check([&](const auto& e, auto step) { return centre(step(centre(step(centre(e, axis[0])), axis[1])), axis[2]); });
  check([&](const auto& e, auto step) {
    return sc::max(sc::permute(step(centre(e, axis[0])), sc::axes(order)), axis[1]);
  });
  check([&](const auto& e, auto step) { return centre(sc::flip(step(sc::sort(e, axis[0])), axis[1]), axis[2]); });
  check([&](const auto& e, auto step) { return sc::sort(step(centre(e, axis[0])), axis[1]) + x; });
  check([&](const auto& e, auto step) { return x - sc::max(step(centre(e, axis[0])), axis[1], keepdims); });
  check([&](const auto& e, auto step) { return sc::astype<float>(sc::argmax(step(centre(e, axis[0])), axis[1])); });
}

TEST_CASE("attention written with reductions never stores its scores") {
  const tensor<float> q = random_floats({900, 1, 8}, 1) / 50;
  const tensor<float> k = random_floats({1100, 8}, 2) / 50;
  const tensor<float> v = random_floats({1100, 20}, 3);
  index_t calls = 0;
  const auto scores = sc::map(counter{&calls}, sc::sum<-1>(q * k));
  const auto attend = [&](const auto& shares) { return sc::sum<1>(sc::unsqueeze<-1>(shares) * v); };
  tensor<float> out;
  CHECK(scratch_for([&] { out = attend(sc::softmax<-1>(scores)); }) < scores.nbytes());
  CHECK(calls == scores.size());
  CHECK(difference(out, read(attend(eagerly(sc::softmax<-1>(scores)))), 1e-4) == "");
}
