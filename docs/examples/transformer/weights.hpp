// The names of the model's weights, and seeded values for them.
#pragma once

#include <shapecast/shapecast.hpp>

#include <cmath>
#include <cstdint>
#include <string>

#include "model.hpp"

namespace transformer {

/// Calls `visit(name, tensor)` for each of the weights.
void for_each_weight(auto& model, const auto& visit) {
  visit("embedding", model.embedding);
  for (int i = 0; auto& layer : model.layers) {
    const std::string prefix = "layers." + std::to_string(i++) + ".";
    visit(prefix + "attention_norm", layer.attention_norm);
    visit(prefix + "query", layer.query);
    visit(prefix + "key", layer.key);
    visit(prefix + "value", layer.value);
    visit(prefix + "output", layer.output);
    visit(prefix + "mlp_norm", layer.mlp_norm);
    visit(prefix + "gate", layer.gate);
    visit(prefix + "up", layer.up);
    visit(prefix + "down", layer.down);
  }
  visit("norm", model.norm);
  visit("unembedding", model.unembedding);
}

/// Stands in for training. Norms are near 1, and matrices keep the variance about steady.
inline weights seeded_weights(std::uint64_t seed) {
  weights model;
  for_each_weight(model, [&](const std::string& /*name*/, sc::tensor_view<float> weight) {
    weight =
        sc::random_normal<float>(weight.shape(), seed++, weight.rank() == 1 ? 1 : 0, 1 / std::sqrt(float{features}));
  });
  return model;
}

}  // namespace transformer
