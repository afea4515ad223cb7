// The gradient of attention. It computes each block's weights again, so no table of all the scores is ever stored.
#pragma once

#include "shapecast/cpu/source/attention.hpp"
#include "shapecast/grad/check.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {

/// An operand of attention in row-major memory, and its cotangent, which is null if no gradient flows to it.
template <class T>
struct attention_operand {
  attention_operand from(index_t offset) const {
    return {data == nullptr ? nullptr : data + offset, cotangent == nullptr ? nullptr : cotangent + offset};
  }

  const T* data;
  T* cotangent;
};

/// Turns the cotangents of a row of softmax weights into those of its scores. Both are 0 from `seen` to `length`.
template <class T>
void pull_back_softmax(T* cotangents, const T* weights, index_t seen, index_t length) {
  using abi = gemm_abi<T>;
  auto sums = simd::splat<abi>(T(0));
  for (index_t j = 0; j < seen; j += abi::size)
    sums = simd::fma(simd::load<abi>(weights + j), simd::load<abi>(cotangents + j), sums);
  const T mean = simd::reduce(sums, [](const auto& a, const auto& b) SHAPECAST_LAMBDA_INLINE { return a + b; });
  for (index_t j = 0; j < seen; j += abi::size)
    simd::store(cotangents + j, simd::load<abi>(weights + j) * (simd::load<abi>(cotangents + j) - mean));
  clear(cotangents + seen, length - seen);
}

/// Adds to the cotangents what some queries of one head pass back. `q` and their cotangent `g` start at query `first`.
template <class T>
SHAPECAST_NOINLINE void pull_back_queries(const attention_setup<T>& setup, const T* g, attention_operand<T> q,
                                          attention_operand<T> k, attention_operand<T> v, attention_operand<T> slope,
                                          index_t first, index_t rows) {
  const scratch_scope scope;
  const index_t features = setup.features, channels = setup.channels;
  const matrix<const T> queries{q.data, features, 1}, keys{k.data, features, 1}, given{g, channels, 1};
  attention_block<T> block(setup, {queries, 0}, keys, slope.data, 1, first, rows);
  const index_t pitch = block.pitch;
  T* scores = scratch_array<T>(rows * pitch);  // the cotangents of the weights, and then of the scores
  gemm<T, T, T>({given, {v.data, 1, channels}, {scores, pitch, 1}, rows, block.keys, channels, false});

  index_t shared = block.keys;  // that every row sees
  double to_slope = 0;
  for (index_t row = 0; row < rows; ++row) {
    // A query whose result is not used passes nothing back, whatever it saw.
    index_t& seen = block.seen[row];
    if (std::all_of(given.at(row, 0), given.at(row + 1, 0), [](T x) { return x == 0; })) seen = 0;
    shared = smaller(shared, seen);
    T* weights = block.weights + row * pitch;
    T* own = scores + row * pitch;
    scale_row(weights, 1, weights, 1, seen, 1 / block.totals[row]);
    clear(weights + seen, block.length - seen);
    clear(own + seen, block.length - seen);
    pull_back_softmax(own, weights, seen, block.length);
    for (index_t j = 0; slope.cotangent != nullptr && j < seen; ++j)
      to_slope -= own[j] * static_cast<double>(magnitude(setup.position(first + row) - j));
    scale_row(own, 1, own, 1, seen, setup.scale);
  }

  const auto sees = [&](index_t row, index_t key) { return key < block.seen[row]; };
  const auto is_seen_by = [&](index_t key, index_t row) { return sees(row, key); };
  if (slope.cotangent != nullptr) *slope.cotangent += static_cast<T>(to_slope);
  if (v.cotangent != nullptr) {
    masked_gemm<T, T>({{block.weights, 1, pitch}, given, {v.cotangent, channels, 1}, block.keys, channels, rows, true},
                      0, is_seen_by);
  }
  if (k.cotangent != nullptr && features > 0) {
    masked_gemm<T, T>({{scores, 1, pitch}, queries, {k.cotangent, features, 1}, block.keys, features, rows, true}, 0,
                      is_seen_by);
  }
  if (q.cotangent != nullptr && features > 0) {
    masked_gemm<T, T>({{scores, pitch, 1}, keys, {q.cotangent, features, 1}, rows, features, block.keys, true}, shared,
                      sees);
  }
}

/// The shapes are those of the queries, keys, values and result, whose cotangent is g. The other cotangents start at 0.
template <class T>
SHAPECAST_NOINLINE void pull_back_attention(const attention_operand<T> (&operands)[4], const any_shape (&shapes)[4],
                                            const T* g, T scale, bool causal, team* workers) {
  const auto from_end = [&](int which, int k) { return k <= shapes[which].rank() ? shapes[which][-k] : 1; };
  const attention_setup<T> setup{from_end(0, 2), from_end(1, 2), from_end(0, 1), from_end(2, 1), scale, causal};
  if (shapes[3].size() == 0 || setup.keys == 0) return;
  const index_t heads = from_end(3, 3), key_heads = larger(from_end(1, 3), from_end(2, 3)), group = heads / key_heads;
  const index_t units = shapes[3].size() / (group * setup.queries * setup.channels);  // key heads in the whole batch
  // An operand from one of its heads on, in an entry of the result's batch.
  const auto head_of = [&](int which, index_t entry, index_t head) {
    index_t number = from_end(which, 3) == 1 ? 0 : head, step = from_end(which, 3);
    for (int k = 4; k <= shapes[3].rank(); entry /= from_end(3, k), step *= from_end(which, k), ++k)
      number += from_end(which, k) == 1 ? 0 : entry % from_end(3, k) * step;
    return operands[which].from(number * from_end(which, 2) * from_end(which, 1));
  };
  const auto run = [&](source* /*worker_copy*/, index_t first_unit, index_t last_unit) {
    for (index_t number = first_unit * group; number < last_unit * group; ++number) {
      const index_t entry = number / heads, head = number % heads;
      for (index_t first = 0; first < setup.queries; first += attention_rows) {
        pull_back_queries(setup, g + (number * setup.queries + first) * setup.channels,
                          head_of(0, entry, head).from(first * setup.features), head_of(1, entry, head / group),
                          head_of(2, entry, head / group), operands[3].from(head), first,
                          smaller(attention_rows, setup.queries - first));
      }
    }
  };
  // Threads may not add to the same cotangent, as they would if its operand is stretched.
  bool apart = operands[3].cotangent == nullptr || units == key_heads;
  for (int which = 0; which < 3; ++which) {
    const index_t each = from_end(which, 2) * from_end(which, 1) * (which == 0 ? group : 1);
    apart = apart && (operands[which].cotangent == nullptr || shapes[which].size() == units * each);
  }
  const index_t work = smaller(shapes[3].size(), index_t{1} << 30) * smaller(setup.keys, index_t{1} << 30);
  share_out<source>(apart ? workers : nullptr, nullptr, units, work, run);
}

}  // namespace SHAPECAST_ISA

template <class S, class Q, class K, class V, class Slopes>
struct traced_check<attention_node<S, Q, K, V, Slopes>> : operands_check<Q, K, V, Slopes> {};

template <class S, class Q, class K, class V, class Slopes>
auto record_traced(const attention_node<S, Q, K, V, Slopes>& node, recording& state) {
  using T = value_of<Q>;
  const auto in_memory = [&]<class Node>(const Node& operand) {
    const auto inner = record(operand, state);
    if constexpr (is_scalar_node<Node>) {
      return inner;
    } else {
      return tape(state.stored(inner.value), [inner](const auto& g) { inner.back(g); });
    }
  };
  const auto q = in_memory(node.q);
  const auto k = in_memory(node.k);
  const auto v = in_memory(node.v);
  const auto slopes = in_memory(node.slopes);
  const auto y =
      state.stored(attention_node<S, decltype(q.value), decltype(k.value), decltype(v.value), decltype(slopes.value)>(
          node.shape(), node.scale, node.causal, q.value, k.value, v.value, slopes.value));
  return tape(
      y, [&state, q, k, v, slopes, shape = node.shape(), scale = node.scale, causal = node.causal](const auto& given) {
        const auto g = state.settled_at(shape, given);
        const auto blank = [&]<class Value>(const Value& value, [[maybe_unused]] bool flows) {
          attention_operand<T> made{nullptr, nullptr};
          if constexpr (!is_scalar_node<Value>) {
            made = {value.data(), flows ? state.array<T>(value.size()) : nullptr};
            if (flows) clear(made.cotangent, value.size());
          }
          return made;
        };
        const attention_operand<T> operands[] = {blank(q.value, Q::traits.traced), blank(k.value, K::traits.traced),
                                                 blank(v.value, V::traits.traced),
                                                 blank(slopes.value, Slopes::traits.traced)};
        pull_back_attention(
            operands,
            {any_shape(q.value.shape()), any_shape(k.value.shape()), any_shape(v.value.shape()), any_shape(shape)},
            g.data(), scale, causal, state.threads());
        if constexpr (Q::traits.traced) q.back(read_only(operands[0].cotangent, q.value.shape()));
        if constexpr (K::traits.traced) k.back(read_only(operands[1].cotangent, k.value.shape()));
        if constexpr (V::traits.traced) v.back(read_only(operands[2].cotangent, v.value.shape()));
        if constexpr (Slopes::traits.traced) slopes.back(read_only(operands[3].cotangent, slopes.value.shape()));
      });
}

}  // namespace shapecast::detail
