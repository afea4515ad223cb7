// Trains a 784-256-128-100-10 perceptron with Adam. Only the forward pass is written out.
#include <shapecast/shapecast.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <numbers>
#include <tuple>
#include <utility>
#include <vector>

#include "curve.hpp"
#include "images.hpp"

namespace {

namespace sc = shapecast;

constexpr sc::index_t pixels = examples::side * examples::side, classes = 10, batch_size = 128;
constexpr int epochs = 12;
constexpr double first_rate = 1e-3;  // falls to zero along half a cosine

using rows = sc::shape<sc::dyn, pixels>;

/// He's initialisation, which keeps the variance steady through a ReLU.
template <sc::index_t In, sc::index_t Out>
sc::tensor<float, sc::shape<In, Out>> weights(std::uint64_t seed) {
  return sc::random_normal<float>(sc::shape<In, Out>{}, seed, 0, std::sqrt(2.f / In));
}

template <sc::index_t Out>
using biases = sc::tensor<float, sc::shape<Out>>;

auto initial_parameters() {
  return std::tuple(weights<pixels, 256>(1), biases<256>(), weights<256, 128>(2), biases<128>(), weights<128, 100>(3),
                    biases<100>(), weights<100, classes>(4), biases<classes>());
}

auto logits(const auto& x, const auto& w1, const auto& b1, const auto& w2, const auto& b2, const auto& w3,
            const auto& b3, const auto& w4, const auto& b4) {
  const auto h1 = sc::relu(sc::matmul(x, w1) + b1);
  const auto h2 = sc::relu(sc::matmul(h1, w2) + b2);
  const auto h3 = sc::relu(sc::matmul(h2, w3) + b3);
  return sc::matmul(h3, w4) + b4;
}

/// The running averages of one parameter.
class adam {
 public:
  explicit adam(sc::index_t size) : mean_(flat{size}), square_(flat{size}) {}

  void step(float* parameter, const float* gradient, double rate) {
    ++steps_;
    const auto g = sc::view(gradient, mean_.shape());
    // Where the gradient stays zero, the averages would decay into subnormal numbers, on which many CPUs crawl.
    mean_ = 0.9f * mean_ + 0.1f * g + 1e-20f;
    square_ = 0.999f * square_ + 0.001f * sc::square(g) + 1e-30f;
    const auto stride = static_cast<float>(rate / (1 - std::pow(0.9, steps_)));
    const auto unbias = static_cast<float>(1 / (1 - std::pow(0.999, steps_)));
    sc::view(parameter, mean_.shape()) -= stride * mean_ / (sc::sqrt(unbias * square_) + 1e-8f);
  }

 private:
  using flat = sc::shape<sc::dyn>;
  sc::tensor<float, flat> mean_, square_;
  int steps_ = 0;
};

class perceptron {
 public:
  perceptron() {
    std::apply([&](const auto&... p) { (optimisers_.emplace_back(p.size()), ...); }, parameters_);
  }

  /// Takes one step, and returns the loss before it.
  float learn(const sc::tensor<float, rows>& x, const sc::tensor<std::uint8_t, sc::shape<sc::dyn>>& labels,
              double rate) {
    const auto loss = [&](const auto&... p) { return sc::cross_entropy(logits(x, p...), labels); };
    const auto result = std::apply([&](const auto&... p) { return sc::value_and_grad(loss, p...); }, parameters_);
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (optimisers_[I].step(std::get<I>(parameters_).data(), std::get<I>(result.second).data(), rate), ...);
    }
    (std::make_index_sequence<std::tuple_size_v<decltype(parameters_)>>{});
    return result.first;
  }

  /// The percentage of the images that get their own label.
  double accuracy(const examples::image_set& set) const {
    const sc::tensor<float, rows> x = sc::astype<float>(sc::view(set.pixels, rows{set.count})) / 255.f;
    const sc::tensor scores = std::apply([&](const auto&... p) { return logits(x, p...); }, parameters_);
    const auto labels = sc::view(set.labels, sc::shape<sc::dyn>{set.count});
    return 100 * sc::mean(sc::argmax<-1>(scores) == labels).item();
  }

 private:
  decltype(initial_parameters()) parameters_ = initial_parameters();
  std::vector<adam> optimisers_;
};

void run(const examples::image_set& train, const examples::image_set& test) {
  const auto images = sc::view(train.pixels, rows{train.count});
  const auto labels = sc::view(train.labels, sc::shape<sc::dyn>{train.count});
  const sc::index_t batches = (train.count + batch_size - 1) / batch_size;
  std::printf("%td training images, %d epochs of %td batches\n", train.count, epochs, batches);

  perceptron model;
  std::vector<float> losses;
  const auto start = std::chrono::steady_clock::now();
  const auto seconds = [&] { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(); };
  for (int epoch = 0; epoch < epochs; ++epoch) {
    const sc::tensor order = sc::argsort<0>(sc::random_uniform(labels.shape(), static_cast<unsigned>(100 + epoch)));
    double total = 0;
    for (sc::index_t first = 0; first < train.count; first += batch_size) {
      const auto chosen = sc::slice(order, sc::range(first, std::min(first + batch_size, train.count)));
      const double done = static_cast<double>(losses.size()) / static_cast<double>(epochs * batches);
      losses.push_back(model.learn(sc::astype<float>(sc::take<0>(images, chosen)) / 255.f, sc::take<0>(labels, chosen),
                                   first_rate * (1 + std::cos(std::numbers::pi * done)) / 2));
      total += losses.back() * static_cast<double>(chosen.size());
    }
    std::printf("epoch %2d of %d: loss %.4f, %.1f s\n", epoch + 1, epochs, total / static_cast<double>(train.count),
                seconds());
    std::fflush(stdout);
  }
  std::printf("test accuracy: %.2f%% of %td images\n", model.accuracy(test), test.count);
  examples::write_curve("mlp.png", losses, epochs);
  std::printf("learning curve: mlp.png\n");
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 2 || (argc > 1 && argv[1][0] == '-')) {
    std::fputs("usage: mlp [folder such as /usr/share/datasets/fashion-mnist]\n", stderr);
    return 2;
  }
  try {
    const auto train = argc > 1 ? examples::read_labelled(argv[1], "train") : examples::generate_images(600, 1);
    const auto test = argc > 1 ? examples::read_labelled(argv[1], "t10k") : examples::generate_images(120, 2);
    run(train, test);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "mlp: %s\n", error.what());
    return 1;
  }
  return 0;
}
