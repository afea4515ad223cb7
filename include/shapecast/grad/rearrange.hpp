// The forward pass over nodes that move elements. Backwards, each cotangent is added where its element came from.
#pragma once

#include "shapecast/eval/join.hpp"
#include "shapecast/eval/lanes.hpp"
#include "shapecast/eval/take.hpp"
#include "shapecast/eval/window.hpp"
#include "shapecast/grad/record.hpp"

namespace shapecast::detail {

/// Adds each element of `g` at `address(index)`, unless that is null.
template <class G, class Address>
void add_each(const G& g, Address address) {
  const auto& extents = g.shape().extents();
  index_array<rank_bound<shape_of<G>>> index(g.rank());
  for (const auto& value : g) {
    if (auto* to = address(index); to != nullptr) *to += value;
    advance(index.data(), extents.data(), g.rank());
  }
}

template <class S, class Child, bool Repeats>
auto record_traced(const view_node<S, Child, Repeats>& node, recording& state) {
  using rule = std::conditional_t<Repeats, repeating_rule, view_rule>;
  auto operand = record(node.child, state);
  return tape(apply_map<S, rule>(operand.value, node.map),
              [operand, map = node.map, shape = node.shape()](const auto& given) {
                const auto g = settled_at(shape, given);
                deliver(operand, [&](auto* out) {
                  const auto origins = apply_map<S, view_rule>(tensor_view(out, operand.value.shape()), map);
                  if (Repeats || g.size() != operand.value.size()) clear(out, operand.value.size());
                  if constexpr (Repeats) {
                    add_each(g, [&](const auto& index) { return address_at(origins, index.end()); });
                  } else {
                    evaluate(origins, g);
                  }
                });
              });
}

template <class S, class Child>
auto record_traced(const reshape_node<S, Child>& node, recording& state) {
  auto operand = record(node.child, state);
  return tape(with_shape(operand.value, node.shape()), [operand, shape = node.shape()](const auto& given) {
    operand.back(read_only(settled_at(shape, given).data(), operand.value.shape()));
  });
}

template <class S, class Child, class Indices, bool Along>
auto record_traced(const take_node<S, Child, Indices, Along>& node, recording& state) {
  auto operand = record(node.child, state);
  const auto over = [shape = node.shape(), axis = node.axis, indices = stored(node.indices)](const auto& from) {
    return take_node<S, std::remove_cvref_t<decltype(from)>, std::remove_const_t<decltype(indices)>, Along>(
        shape, axis, from, indices);
  };
  return tape(stored(over(operand.value)), [operand, over, shape = node.shape()](const auto& given) {
    const auto g = settled_at(shape, given);
    deliver(operand, [&](auto* out) {
      clear(out, operand.value.size());
      const auto origins = over(tensor_view(out, operand.value.shape()));
      add_each(g, [&](const auto& index) { return address_at(origins, index.end()); });
    });
  });
}

template <class S, class Child>
auto record_traced(const window_node<S, Child>& node, recording& state) {
  auto operand = record(node.child, state);
  const auto y =
      stored(window_node<S, decltype(operand.value)>(node.shape(), node.origin, node.mode, node.fill, operand.value));
  return tape(y, [operand, shape = node.shape(), origin = node.origin, mode = node.mode](const auto& given) {
    const auto g = settled_at(shape, given);
    const auto& extents = operand.value.shape().extents();
    deliver(operand, [&](auto* out) {
      clear(out, operand.value.size());
      add_each(g, [&](const auto& index) -> decltype(out) {
        index_t position = 0;
        for (int axis = 0; axis < index.size(); ++axis) {
          const index_run run = run_at(origin[axis] + index[axis], extents[axis], mode);
          if (run.fills) return nullptr;
          position = position * extents[axis] + run.first;
        }
        return out + position;
      });
    });
  });
}

template <class S, bool Pairs, class... Children>
auto record_traced(const join_node<S, Pairs, Children...>& node, recording& state) {
  return boost::hana::unpack(node.children, [&](const Children&... children) {
    return [&](const auto&... operands) {
      const auto y =
          stored(join_node<S, Pairs, decltype(operands.value)...>(node.shape(), node.axis, operands.value...));
      return tape(y, [operands..., shape = node.shape(), axis = node.axis](const auto& given) {
        const auto g = settled_at(shape, given);
        const auto steps = g.strides();
        index_t offset = 0;
        const auto pass = [&](const auto& operand) {
          if (operand.value.size() > 0)
            operand.back(strided_view(g.data() + offset * steps[axis], operand.value.shape(), steps));
          offset += operand.value.extent(axis);
        };
        (pass(operands), ...);
      });
    }(record(children, state)...);
  });
}

/// The cotangent `out` of one lane x, given its result y and that result's cotangent g.
template <class Routine, class T>
void pull_back_lane(T* out, const T* x, const T* y, const T* g, index_t step, index_t length) {
  if constexpr (std::is_same_v<Routine, sort_routine<false>>) {
    const scratch_scope scope;
    auto* origins = scratch_array<std::int64_t>(length);
    sort_routine<true>::run<T>({reinterpret_cast<std::byte*>(origins), sizeof(std::int64_t), 0},
                               {reinterpret_cast<std::byte*>(const_cast<T*>(x)), step * index_t{sizeof(T)}, 0}, 1,
                               length);
    for (index_t i = 0; i < length; ++i) out[origins[i] * step] = g[i * step];
  } else {
    constexpr bool multiplies = std::is_same_v<Routine, scan_routine<prod_reducer>>;
    T later = 0;  // the cotangent of y[i], with what the results after it pass back
    for (index_t i = length; i-- > 0;) {
      later += g[i * step];
      out[i * step] = multiplies && i > 0 ? later * y[(i - 1) * step] : later;
      if (multiplies) later *= x[i * step];
    }
  }
}

template <class Routine, class Child>
auto record_traced(const lane_node<Routine, Child>& node, recording& state) {
  auto operand = record(node.child, state);
  const auto x = stored(operand.value);
  const auto y = stored(lane_node<Routine, std::remove_const_t<decltype(x)>>(node.axis, x));
  return tape(y, [operand, x, y, axis = node.axis](const auto& given) {
    const auto g = settled_at(y.shape(), given);
    deliver(operand, [&](auto* out) {
      const index_t length = y.extent(axis);
      const index_t step = y.strides()[axis];
      for (index_t slab = 0; slab < y.size(); slab += length * step) {
        for (index_t at = slab; at < slab + step; ++at)
          pull_back_lane<Routine>(out + at, x.data() + at, y.data() + at, g.data() + at, step, length);
      }
    });
  });
}

}  // namespace shapecast::detail
