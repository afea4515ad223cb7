// Lazy tensors whose elements follow a formula. None stores its elements.
#pragma once

#include <cmath>

#include "shapecast/eval/generator.hpp"
#include "shapecast/ops/elementwise.hpp"
#include "shapecast/ops/view_rule.hpp"

namespace shapecast {

/// Every element is `value`, and has its type.
template <shape_type S, element T>
constexpr auto full(const S& shape, T value) {
  return detail::make_map(shape, detail::stretch_op{}, detail::scalar_node<T>(static_cast<T&&>(value)));
}

template <element T = double, shape_type S>
constexpr auto zeros(const S& shape) {
  return full(shape, T());
}

template <element T = double, shape_type S>
constexpr auto ones(const S& shape) {
  return full(shape, T(1));
}

/// An integer or floating-point type.
template <class T>
concept real_number = (std::is_arithmetic_v<T> || detail::half_float<T>)&&!std::is_same_v<T, bool>;

namespace detail {

/// Double or wider.
template <class T>
using precise_t = std::common_type_t<computed_t<T>, double>;

template <class T>
struct progression {
  using term = std::conditional_t<half_float<T>, double, T>;

  template <class I>
  SHAPECAST_INLINE constexpr T operator()(I i) const {
    if constexpr (std::is_integral_v<T>) {
      return simd::add(start, simd::mul(static_cast<T>(i), step));
    } else {
      return start + static_cast<term>(i) * step;
    }
  }

  term start;
  term step;
};

/// Computed in double or wider, as in NumPy.
template <class T, class Real = precise_t<T>>
struct even_spacing {
  template <class I>
  SHAPECAST_INLINE constexpr T operator()(I i) const {
    const Real value = i == exact_at ? stop : start + static_cast<Real>(i) * step;
    if constexpr (std::is_integral_v<T>) {
      return simd::convert<T>(simd::floor(value));
    } else {
      return static_cast<T>(value);
    }
  }

  Real start;
  Real stop;
  Real step;
  index_t exact_at;
};

template <class T, index_t N, class Real>
constexpr auto spaced(Real start, Real stop, const shape<N>& shape, bool endpoint) {
  const index_t gaps = shape.size() - (endpoint ? 1 : 0);
  return generator_node(shape, even_spacing<T>{start, stop, gaps > 0 ? (stop - start) / static_cast<Real>(gaps) : 0,
                                               endpoint && gaps > 0 ? gaps : -1});
}

template <class T, class Start, class Stop, class Step>
constexpr auto counted_range(Start start, Stop stop, Step step) {
  if (step == Step{}) raise<std::invalid_argument>("the step of arange cannot be zero");
  // Wide enough to hold any 64-bit integer exactly.
  using wide = long double;
  using exact = std::conditional_t<std::is_integral_v<Start> && std::is_integral_v<Stop> && std::is_integral_v<Step>,
                                   wide, double>;
  const auto steps =
      static_cast<wide>((static_cast<exact>(stop) - static_cast<exact>(start)) / static_cast<exact>(step));
  if (!(steps < static_cast<wide>(PTRDIFF_MAX))) fail<shape_error>("the length of arange overflows");
  const index_t whole = steps > 0 ? static_cast<index_t>(steps) : 0;
  const index_t count = whole + (steps > static_cast<wide>(whole) ? 1 : 0);
  if constexpr (std::is_integral_v<T>) {
    for (const wide end : {static_cast<wide>(start),
                           static_cast<wide>(start) + static_cast<wide>(count - 1) * static_cast<wide>(step)}) {
      if (count > 0 && (end < static_cast<wide>(std::numeric_limits<T>::min()) ||
                        end > static_cast<wide>(std::numeric_limits<T>::max()))) {
        raise<std::overflow_error>("the values of arange do not fit its element type");
      }
    }
  }
  using cast = cast_op<typename progression<T>::term>;
  return generator_node(shape<dyn>{count}, progression<T>{cast::apply(start), cast::apply(step)});
}

/// True where j - i lies between two bounds.
template <class T>
struct band {
  template <class I>
  SHAPECAST_INLINE constexpr T operator()(I position) const {
    return position >= first && position <= last ? T(1) : T();
  }

  index_t first;
  index_t last;
};

/// A matrix that is 1 on the diagonals from `lowest` to `highest`. It is a view of one formula of j - i, so that
/// evaluating it computes only a row's worth of elements.
template <class T, class S>
constexpr auto band_matrix(const S& shape, index_t lowest, index_t highest) {
  const index_t rows = shape[0];
  const index_t columns = shape[1];
  const auto position = [&](index_t diagonal) { return larger(-rows, smaller(diagonal, columns)) + rows - 1; };
  generator_node line(shapecast::shape<dyn>{extent_sum(rows, columns)}, band<T>{position(lowest), position(highest)});
  view_plan<1, 2> plan(line.shape().extents(), false);
  plan.start[0] = larger(rows - 1, 0);
  plan.add(rows, 0, -1);
  plan.add(columns, 0);
  return apply_map<S, repeating_rule>(line, plan);
}

}  // namespace detail

/// start, start + step, ... up to but not including stop.
template <real_number T, real_number Start, real_number Stop, real_number Step = int>
constexpr auto arange(Start start, Stop stop, Step step = 1) {
  return detail::counted_range<T>(start, stop, step);
}
template <real_number T, real_number Stop>
constexpr auto arange(Stop stop) {
  return detail::counted_range<T>(0, stop, 1);
}
/// 0, 1, ... N - 1, with a static shape.
template <real_number T, index_t N>
requires(N >= 0 && (!std::is_integral_v<T> || N == 0 ||
                    detail::fits<std::conditional_t<std::is_integral_v<T>, T, int>>(N - 1))) constexpr auto arange() {
  return detail::generator_node(shape<N>{}, detail::progression<T>{0, 1});
}

/// `count` evenly spaced values from `start` to `stop`, which is the last one if `endpoint`.
template <real_number T>
constexpr auto linspace(detail::precise_t<T> start, detail::precise_t<T> stop, index_t count, bool endpoint = true) {
  return detail::spaced<T>(start, stop, shape<dyn>{count}, endpoint);
}
template <real_number T, index_t Count>
requires(Count >= 0) constexpr auto linspace(detail::precise_t<T> start, detail::precise_t<T> stop) {
  return detail::spaced<T>(start, stop, shape<Count>{}, true);
}

/// Ones on the diagonal `k`, and zeros elsewhere.
template <element T, index_t Rows, index_t Columns = Rows>
requires(Rows >= 0 && Columns >= 0) constexpr auto eye(index_t k = 0) {
  return detail::band_matrix<T>(shape<Rows, Columns>{}, k, k);
}
template <element T>
constexpr auto eye(index_t rows, index_t columns, index_t k = 0) {
  return detail::band_matrix<T>(shape<dyn, dyn>{rows, columns}, k, k);
}
template <element T>
constexpr auto eye(index_t size) {
  return eye<T>(size, size);
}

/// True where query i may see key j: j <= i + (keys - queries).
template <index_t Queries, index_t Keys>
requires(Queries >= 0 && Keys >= 0) constexpr auto causal_mask() {
  return detail::band_matrix<bool>(shape<Queries, Keys>{}, -Queries, Keys - Queries);
}
template <std::integral Queries, std::integral Keys>
constexpr auto causal_mask(Queries queries, Keys keys) {
  const shape<dyn, dyn> both{queries, keys};
  return detail::band_matrix<bool>(both, -both[0], both[1] - both[0]);
}

}  // namespace shapecast
