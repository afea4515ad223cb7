#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "model.hpp"

namespace bench {

/// One implementation of the model. Both functions start a new sequence, and give the logits of its last token.
struct contestant {
  using function = std::function<const float*(std::span<const std::int64_t> ids)>;

  std::string name;
  function decode;     // a token at a time
  function full_pass;  // all at once
};

/// The same model in Eigen, in each layout of the weights.
std::vector<contestant> eigen_contestants(const transformer::weights& model, std::ptrdiff_t capacity);

}  // namespace bench
