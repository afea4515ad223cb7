// A decoder-only transformer in the style of Llama. Every axis has a name, and only the token count is not static.
#pragma once

#include <shapecast/shapecast.hpp>

#include <cstdint>
#include <stdexcept>
#include <vector>

namespace transformer {

namespace sc = shapecast;

inline constexpr sc::index_t layer_count = 4, words = 1024, features = 256, hiddens = 704;
inline constexpr sc::index_t heads = 8, key_heads = 2, channels = features / heads;
inline constexpr float rotary_base = 10000;

struct token : sc::axis<> {};
struct word : sc::axis<words> {};
struct feature : sc::axis<features> {};
struct hidden : sc::axis<hiddens> {};
struct head : sc::axis<heads> {};
struct key_head : sc::axis<key_heads> {};  // each serves heads / key_heads query heads
struct channel : sc::axis<channels> {};
using half_channel = sc::sized<channel, channels / 2>;

template <class... Axes>
using floats = sc::tensor<float, sc::dims<Axes...>>;
using token_ids = sc::tensor_view<const std::int64_t, sc::dims<token>>;

struct layer_weights {
  floats<feature> attention_norm;
  floats<head, channel, feature> query;
  floats<key_head, channel, feature> key, value;
  floats<feature, head, channel> output;
  floats<feature> mlp_norm;
  floats<hidden, feature> gate, up;
  floats<feature, hidden> down;
};

struct weights {
  floats<word, feature> embedding;
  std::vector<layer_weights> layers{layer_count};
  floats<feature> norm;
  floats<word, feature> unembedding;
};

/// Reads one sequence, any number of tokens at a time. It borrows the weights.
class decoder {
 public:
  decoder(const weights& model, sc::index_t capacity) : model_(model) {
    const floats<token> position = sc::arange<float>(capacity);
    const floats<half_channel> frequency = sc::pow(rotary_base, sc::arange<float, channels / 2>() * -2 / channels);
    const auto angle = sc::unsqueeze<1, 2>(position) * frequency;
    cos_ = sc::cos(angle);
    sin_ = sc::sin(angle);
    const floats<token, key_head, channel> empty(sc::dims<token, key_head, channel>{capacity});
    caches_.assign(model.layers.size(), {empty, empty});
  }

  /// Appends tokens to the sequence. For each, gives the logits of the one after it, which last until the next call.
  const floats<token, word>& read(token_ids ids) {
    const sc::index_t end = length_ + ids.extent<token>();
    if (end > cos_.extent<token>()) throw std::length_error("the sequence is longer than the decoder's capacity");

    x_ = sc::take<word>(model_.embedding, ids);
    for (std::size_t i = 0; i < caches_.size(); ++i) {
      attend(model_.layers[i], caches_[i], end);
      feed_forward(model_.layers[i]);
    }
    logits_ = sc::contract<feature>(sc::rms_norm(x_, model_.norm), model_.unembedding);
    length_ = end;
    return logits_;
  }

  /// Starts a new sequence.
  void reset() { length_ = 0; }

 private:
  struct cache {
    floats<token, key_head, channel> keys, values;
  };

  /// Turns each pair of channels (i, i + channels / 2) by an angle that grows with the token's position.
  auto rotate(const sc::has_axis<channel> auto& v, sc::index_t end) const {
    const auto cos = sc::slice<token>(cos_, sc::range(length_, end));
    const auto sin = sc::slice<token>(sin_, sc::range(length_, end));
    return sc::let(v, [&](const auto& pairs) {
      const auto [a, b] = sc::split<channel, 2>(pairs);
      return sc::concat<channel>(a * cos - b * sin, a * sin + b * cos);
    });
  }

  void attend(const layer_weights& w, cache& past, sc::index_t end) {
    const auto fresh = sc::range(length_, end), seen = sc::range(0, end);
    normed_ = sc::rms_norm(x_, w.attention_norm);
    sc::slice<token>(past.keys, fresh) = rotate(sc::contract<feature>(normed_, w.key), end);
    sc::slice<token>(past.values, fresh) = sc::contract<feature>(normed_, w.value);

    // Attention takes the heads before the tokens.
    const auto queries = sc::swapaxes<token, head>(rotate(sc::contract<feature>(normed_, w.query), end));
    const auto keys = sc::swapaxes<token, key_head>(sc::slice<token>(past.keys, seen));
    const auto values = sc::swapaxes<token, key_head>(sc::slice<token>(past.values, seen));
    const auto mixed = sc::scaled_dot_product_attention(queries, keys, values, {.causal = true});
    x_ += sc::contract<head, channel>(mixed, w.output);
  }

  /// SwiGLU.
  void feed_forward(const layer_weights& w) {
    normed_ = sc::rms_norm(x_, w.mlp_norm);
    const auto gated = sc::silu(sc::contract<feature>(normed_, w.gate)) * sc::contract<feature>(normed_, w.up);
    x_ += sc::contract<hidden>(gated, w.down);
  }

  const weights& model_;
  floats<token, sc::dim<1>, half_channel> cos_, sin_;  // the same for every head
  std::vector<cache> caches_;
  sc::index_t length_ = 0;
  // Members, so that a call reuses the memory of the one before it.
  floats<token, feature> x_, normed_;
  floats<token, word> logits_;
};

}  // namespace transformer
