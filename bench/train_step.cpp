// The loss and gradients of a perceptron, beside passes written by hand on OpenBLAS, and beside the loss alone.
#include "train_step.hpp"

#include <cblas.h>

#include <cmath>
#include <cstdint>
#include <shapecast/shapecast.hpp>

#include "bench.hpp"

namespace {

namespace sc = shapecast;
using namespace bench;
using namespace bench::perceptron;

/// Returns the end of what it wrote.
float* sample(float* out, const float* gradient, sc::index_t size) {
  for (int i = 0; i < samples; ++i) *out++ = gradient[(size - 1) * i / (samples - 1)];
  return out;
}

template <int Layer>
auto weights(const float* parameters) {
  return sc::view(parameters + weights_at(Layer), sc::shape<width[Layer], width[Layer + 1]>{});
}

template <int Layer>
auto biases(const float* parameters) {
  return sc::view(parameters + biases_at(Layer), sc::shape<width[Layer + 1]>{});
}

/// use(loss, parameters...)
template <class Use>
auto with_model(const float* images, const std::uint8_t* labels, const float* p, Use use) {
  const auto x = sc::view(images, sc::shape<batch, width[0]>{});
  const auto y = sc::view(labels, sc::shape<batch>{});
  const auto loss = [&](const auto& w1, const auto& b1, const auto& w2, const auto& b2, const auto& w3, const auto& b3,
                        const auto& w4, const auto& b4) {
    const auto h1 = sc::relu(sc::matmul(x, w1) + b1);
    const auto h2 = sc::relu(sc::matmul(h1, w2) + b2);
    const auto h3 = sc::relu(sc::matmul(h2, w3) + b3);
    return sc::cross_entropy(sc::matmul(h3, w4) + b4, y);
  };
  return use(loss, weights<0>(p), biases<0>(p), weights<1>(p), biases<1>(p), weights<2>(p), biases<2>(p), weights<3>(p),
             biases<3>(p));
}

void forward(output out, input images, const std::uint8_t* labels, input parameters) {
  *out = with_model(images, labels, parameters, [](auto loss, const auto&... p) { return loss(p...).item(); });
}

void derived(output out, input images, const std::uint8_t* labels, input parameters) {
  const auto [value, gradients] = with_model(
      images, labels, parameters, [](auto loss, const auto&... p) { return sc::value_and_grad(loss, p...); });
  float* next = out;
  *next++ = value;
  std::apply([&](const auto&... g) { ((next = sample(next, g.data(), g.size())), ...); }, gradients);
}

// By hand, nothing is allocated, and the biases and ReLUs take one sweep in each direction.
alignas(64) float activation[layers][batch * width[1]], cotangent[2][batch * width[1]], gradient[weights_at(layers)];

template <int Layer>
void forward_by_hand(const float* x, input parameters) {
  constexpr int in = width[Layer], out = width[Layer + 1];
  float* y = activation[Layer];
  cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, batch, out, in, 1, x, in, parameters + weights_at(Layer), out,
              0, y, out);
  constexpr int bias = biases_at(Layer);
  for (int i = 0; i < batch; ++i) {
    for (int j = 0; j < out; ++j) {
      const float sum = y[i * out + j] + parameters[bias + j];
      y[i * out + j] = Layer == layers - 1 || sum > 0 ? sum : 0;
    }
  }
  if constexpr (Layer + 1 < layers) forward_by_hand<Layer + 1>(y, parameters);
}

template <int Layer>
void backward_by_hand(const float* images, input parameters) {
  constexpr int in = width[Layer], out = width[Layer + 1];
  float* g = cotangent[Layer % 2];
  float bias[out] = {};
  for (int i = 0; i < batch; ++i) {
    for (int j = 0; j < out; ++j) {
      const float given = g[i * out + j];
      bias[j] += g[i * out + j] = Layer == layers - 1 || activation[Layer][i * out + j] > 0 ? given : 0;
    }
  }
  std::copy_n(bias, out, gradient + biases_at(Layer));
  const float* x = images;
  if constexpr (Layer > 0) x = activation[Layer - 1];
  cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, in, out, batch, 1, x, in, g, out, 0,
              gradient + weights_at(Layer), out);
  if constexpr (Layer > 0) {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, batch, in, out, 1, g, out, parameters + weights_at(Layer), out,
                0, cotangent[(Layer - 1) % 2], in);
    backward_by_hand<Layer - 1>(images, parameters);
  }
}

void by_hand(output out, input images, const std::uint8_t* labels, input parameters) {
  constexpr int classes = width[layers];
  openblas_set_num_threads(1);
  forward_by_hand<0>(images, parameters);
  float loss = 0;
  for (int i = 0; i < batch; ++i) {
    const float* logits = activation[layers - 1] + i * classes;
    float* g = cotangent[(layers - 1) % 2] + i * classes;
    const float peak = *std::max_element(logits, logits + classes);
    float total = 0;
    for (int j = 0; j < classes; ++j) total += g[j] = std::exp(logits[j] - peak);
    for (int j = 0; j < classes; ++j) g[j] /= total * batch;
    g[labels[i]] -= 1.f / batch;
    loss += std::log(total) + peak - logits[labels[i]];
  }
  backward_by_hand<layers - 1>(images, parameters);

  float* next = out;
  *next++ = loss / batch;
  for (int layer = 0; layer < layers; ++layer) {
    next = sample(next, gradient + weights_at(layer), biases_at(layer) - weights_at(layer));
    next = sample(next, gradient + biases_at(layer), width[layer + 1]);
  }
}

// The first to enter is the one that the others are checked against.
const bool entered = enter("hand", {{"train_step", by_hand}}) && enter("static", {{"train_step", derived}}) &&
                     enter("forward", {{"train_step", forward}});

}  // namespace
