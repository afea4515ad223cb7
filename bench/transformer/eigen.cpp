// The model of docs/examples/transformer/ in Eigen. A token is a column; decoding uses fixed-size vectors and
// matrix-vector products, and all buffers are kept between calls.
#include <Eigen/Core>

#include <cmath>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "contestant.hpp"

namespace bench {
namespace {

using Eigen::Dynamic;
using Eigen::Index;
using Eigen::MatrixXf;
using transformer::channels, transformer::features, transformer::heads, transformer::hiddens, transformer::key_heads;

constexpr int half = channels / 2, group = heads / key_heads, key_features = key_heads * channels;

template <int Tokens>
struct activations {
  template <int Rows>
  using rows = Eigen::Matrix<float, Rows, Tokens>;

  void resize(Index tokens) {
    x.resize(features, tokens);
    mixed.resize(features, tokens);
    normed.resize(features, tokens);
  }

  rows<features> x, normed, query, mixed;
  rows<key_features> key, value;
  rows<hiddens> gate, up;
  rows<transformer::words> logits;
};

template <int Order>
class model {
 public:
  model(const transformer::weights& w, Index capacity)
      : embedding_(matrix(w.embedding, features).transpose()),
        norm_(matrix(w.norm, 1)),
        unembedding_(matrix(w.unembedding, features)),
        scores_(capacity, capacity) {
    const std::vector<head_cache> empty(key_heads, head_cache::Zero(channels, capacity));
    for (const auto& l : w.layers) {
      layers_.push_back({matrix(l.attention_norm, 1), matrix(l.mlp_norm, 1), matrix(l.query, features),
                         matrix(l.key, features), matrix(l.value, features), matrix(l.output, features),
                         matrix(l.gate, features), matrix(l.up, features), matrix(l.down, hiddens), empty, empty});
    }
    const Eigen::VectorXf exponent = Eigen::VectorXf::LinSpaced(half, 0, half - 1) / -half;
    const MatrixXf angle = Eigen::pow(transformer::rotary_base, exponent.array()).matrix() *
                           Eigen::RowVectorXf::LinSpaced(capacity, 0, static_cast<float>(capacity - 1));
    cos_ = angle.array().cos();
    sin_ = angle.array().sin();
  }

  const float* decode(std::span<const std::int64_t> ids) {
    for (std::size_t i = 0; i < ids.size(); ++i) read(one_, ids.subspan(i, 1), static_cast<Index>(i));
    return one_.logits.data();
  }

  const float* full_pass(std::span<const std::int64_t> ids) {
    read(many_, ids, 0);
    return many_.logits.rightCols(1).data();
  }

 private:
  using weight = Eigen::Matrix<float, Dynamic, Dynamic, Order>;
  using scale = Eigen::Matrix<float, features, 1>;
  using head_cache = Eigen::Matrix<float, channels, Dynamic>;
  using row_major = Eigen::Matrix<float, Dynamic, Dynamic, Eigen::RowMajor>;

  struct layer {
    scale attention_norm, mlp_norm;
    weight query, key, value, output, gate, up, down;
    std::vector<head_cache> keys, values;
  };

  static Eigen::Map<const row_major> matrix(const auto& tensor, Index columns) {
    return {tensor.data(), tensor.size() / columns, columns};
  }

  static void normalise(auto& a, const scale& by) {
    for (Index t = 0; t < a.x.cols(); ++t)
      a.normed.col(t) = a.x.col(t).cwiseProduct(by) * (1 / std::sqrt(a.x.col(t).squaredNorm() / features + 1e-5f));
  }

  void rotate(auto& m, Index start) const {
    for (Index t = 0; t < m.cols(); ++t) {
      const auto cos = cos_.col(start + t), sin = sin_.col(start + t);
      for (Index row = 0; row < m.rows(); row += channels) {
        auto first = m.template block<half, 1>(row, t).array(),
             second = m.template block<half, 1>(row + half, t).array();
        const Eigen::Array<float, half, 1> a = first, b = second;
        first = a * cos - b * sin;
        second = a * sin + b * cos;
      }
    }
  }

  template <int Tokens>
  void attend(activations<Tokens>& a, layer& l, Index start) {
    const Index tokens = a.x.cols(), end = start + tokens;
    for (Index h = 0; h < key_heads; ++h) {
      head_cache &keys = l.keys[static_cast<std::size_t>(h)], &values = l.values[static_cast<std::size_t>(h)];
      keys.middleCols(start, tokens) = a.key.template middleRows<channels>(h * channels);
      values.middleCols(start, tokens) = a.value.template middleRows<channels>(h * channels);
      for (Index row = h * group * channels; row < (h + 1) * group * channels; row += channels) {
        Eigen::Map<Eigen::Matrix<float, Dynamic, Tokens>> scores(scores_.data(), end, tokens);
        scores.noalias() = keys.leftCols(end).transpose() * a.query.template middleRows<channels>(row);
        for (Index t = 0; t < tokens; ++t) {
          auto seen = scores.col(t).head(start + t + 1).array();
          seen = ((seen - seen.maxCoeff()) * (1 / std::sqrt(float{channels}))).exp();
          seen *= 1 / seen.sum();
          scores.col(t).tail(tokens - t - 1).setZero();
        }
        a.mixed.template middleRows<channels>(row).noalias() = values.leftCols(end) * scores;
      }
    }
  }

  template <int Tokens>
  void read(activations<Tokens>& a, std::span<const std::int64_t> ids, Index start) {
    a.resize(std::ssize(ids));
    for (Index t = 0; const std::int64_t id : ids) a.x.col(t++) = embedding_.col(id);
    for (layer& l : layers_) {
      normalise(a, l.attention_norm);
      a.query.noalias() = l.query * a.normed;
      a.key.noalias() = l.key * a.normed;
      a.value.noalias() = l.value * a.normed;
      rotate(a.query, start);
      rotate(a.key, start);
      attend(a, l, start);
      a.x.noalias() += l.output * a.mixed;

      normalise(a, l.mlp_norm);
      a.gate.noalias() = l.gate * a.normed;
      a.up.noalias() = l.up * a.normed;
      a.up.array() *= a.gate.array() / (1 + (-a.gate.array()).exp());
      a.x.noalias() += l.down * a.up;
    }
    normalise(a, norm_);
    a.logits.noalias() = unembedding_ * a.normed;
  }

  MatrixXf embedding_;
  std::vector<layer> layers_;
  scale norm_;
  weight unembedding_;
  Eigen::Array<float, half, Dynamic> cos_, sin_;
  MatrixXf scores_;
  activations<1> one_;
  activations<Dynamic> many_;
};

template <int Order>
contestant enter(const char* name, const transformer::weights& weights, Index capacity) {
  const auto held = std::make_shared<model<Order>>(weights, capacity);
  return {name, [held](auto ids) { return held->decode(ids); }, [held](auto ids) { return held->full_pass(ids); }};
}

}  // namespace

std::vector<contestant> eigen_contestants(const transformer::weights& weights, std::ptrdiff_t capacity) {
  return {enter<Eigen::RowMajor>("Eigen, row-major", weights, capacity),
          enter<Eigen::ColMajor>("Eigen, column-major", weights, capacity)};
}

}  // namespace bench
