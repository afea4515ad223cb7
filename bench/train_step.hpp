// The perceptron of the row train_step. Its parameters lie in one buffer: each layer's weights, then its biases.
#pragma once

namespace bench::perceptron {

inline constexpr int batch = 128, layers = 4;
inline constexpr int width[layers + 1] = {784, 256, 128, 100, 10};

constexpr int weights_at(int layer) {
  return layer == 0 ? 0 : weights_at(layer - 1) + (width[layer - 1] + 1) * width[layer];
}
constexpr int biases_at(int layer) { return weights_at(layer) + width[layer] * width[layer + 1]; }

/// The output is the loss, and then this many elements of each gradient. Copying them all would blur the times.
inline constexpr int samples = 64;
inline constexpr int output_size = 1 + 2 * layers * samples;

}  // namespace bench::perceptron
