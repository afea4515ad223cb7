// The built-in reductions.
#pragma once

#include "shapecast/ops/compare.hpp"
#include "shapecast/ops/math.hpp"
#include "shapecast/ops/reduce.hpp"
#include "shapecast/ops/reshape.hpp"
#include "shapecast/ops/view_rule.hpp"

namespace shapecast {
namespace detail {

/// A reducer whose step and merge are both one operation.
template <class Op>
struct folding : basic_reducer {
  static constexpr bool vectorized = true;
  static constexpr bool step_is_merge = true;
  static constexpr role plays = std::is_same_v<Op, add_op> ? role::accumulate : role::other;

  template <class V>
  SHAPECAST_INLINE static constexpr auto step(const V& a, const V& b) -> decltype(V(Op::apply(a, b))) {
    return V(Op::apply(a, b));
  }
  template <class V>
  SHAPECAST_INLINE static constexpr auto merge(const V& a, const V& b) -> decltype(step(a, b)) {
    return step(a, b);
  }
};

/// Narrow integers add and multiply in 64 bits, as in NumPy.
template <class T>
using widened =
    std::conditional_t<!std::is_integral_v<T>, T,
                       std::conditional_t<kind_of<T> == kind::unsigned_integer, std::uint64_t, std::int64_t>>;

struct sum_reducer : folding<add_op> {
  template <class T>
  using accumulator = widened<T>;
  template <class A>
  using total = std::conditional_t<std::is_same_v<A, float>, double,
                                   std::conditional_t<std::is_same_v<A, std::complex<float>>, std::complex<double>, A>>;

  template <class A>
  static constexpr A identity() {
    return A();
  }
};

struct mean_reducer : sum_reducer {
  template <class T>
  using accumulator = std::conditional_t<std::is_integral_v<T>, double, T>;

  template <class A, class Total>
  constexpr A finish(const Total& sum, index_t count) const {
    const double divisor = divisor_for(count);
    if constexpr (number<Total>) {
      return static_cast<A>(sum / static_cast<real_t<Total>>(divisor));
    } else {
      return sum / A(divisor);
    }
  }

  /// The same for sums that were never widened. A quotient of floats rounds alike in `float` and by way of `double`.
  using finishes_packs = mean_reducer;
  template <simd::pack_type V>
  SHAPECAST_INLINE V finish_packs(const V& sums, index_t count) const {
    const auto divisor = static_cast<real_t<simd::scalar_of<V>>>(divisor_for(count));
    if constexpr (simd::complex_value<V>) {
      return simd::on_parts([&](const auto& parts) SHAPECAST_LAMBDA_INLINE { return parts / divisor; }, sums);
    } else {
      return sums / divisor;
    }
  }

  /// It is 0 or more. A branch would keep a loop of results from being vectorised.
  constexpr double divisor_for(index_t count) const {
    const double left = static_cast<double>(count) - ddof;
    return (left + __builtin_fabs(left)) / 2;
  }

  double ddof = 0;  // at most 2^63, as infinity would make that sum NaN
};

struct prod_reducer : folding<multiply_op> {
  template <class T>
  using accumulator = widened<T>;

  template <class A>
  static constexpr A identity() {
    return A(1);
  }
};

/// Strict: it refuses an empty set, as NumPy does.
template <bool Greatest, bool Strict = true>
struct extreme_reducer : folding<std::conditional_t<Greatest, maximum_op, minimum_op>> {
  static constexpr bool needs_elements = Strict;

  template <class A, class limits = std::numeric_limits<A>>
  requires limits::is_specialized static constexpr A identity() {
    if constexpr (limits::has_infinity) {
      return Greatest ? -infinite<A>() : infinite<A>();
    } else {
      return Greatest ? limits::lowest() : limits::max();
    }
  }
};

template <class Reducer>
inline constexpr bool is_extreme = false;
template <bool Greatest, bool Strict>
inline constexpr bool is_extreme<extreme_reducer<Greatest, Strict>> = true;

template <bool All>
struct logic_reducer : folding<std::conditional_t<All, bit_and_op, bit_or_op>> {
  template <class T>
  using accumulator = bool;

  template <class A>
  static constexpr A identity() {
    return All;
  }
};

struct count_formula {
  template <bool Keep, class Chosen, class E>
  SHAPECAST_INLINE static constexpr auto build(const Chosen& chosen, E&& e) {
    return and_then(convert_elements<bool>(SHAPECAST_FWD(e)), [&](auto&& set) SHAPECAST_LAMBDA_INLINE {
      return reduce_over<Keep>(sum_reducer{}, chosen, SHAPECAST_FWD(set));
    });
  }
};

struct complex_norm_op : cheap_operation {
  template <complex_number T>
  SHAPECAST_INLINE static constexpr real_t<T> apply(const T& z) {
    return complex_math::times(z.real(), z.real()) + complex_math::times(z.imag(), z.imag());
  }
  template <simd::complex_pack_type Z>
  SHAPECAST_INLINE static auto apply(const Z& z) {
    auto [re, im] = simd::split(z);
    return simd::in_order(re * re + im * im);
  }
};

/// |x|², with no root in between.
template <class E>
SHAPECAST_INLINE constexpr auto squared_magnitude(E&& e) {
  if constexpr (complex_number<value_of<E>>) {
    return build<complex_norm_op>(SHAPECAST_FWD(e));
  } else {
    return build<square_op>(SHAPECAST_FWD(e));
  }
}

/// The root of a sum of squares. At 0 that is a kink like that of |x|, so the slope is 0 and not sqrt's infinity.
struct magnitude_root_op : sqrt_op {
  static auto derivative(const auto& /*x*/, const auto& y) { return where(y == 0, 0, 0.5 / y); }
};

/// Two passes, since the mean of squares less the square of the mean cancels.
template <bool Root>
struct variance_formula {
  static constexpr bool takes_ddof = true;

  template <bool Keep, class Chosen, class E>
  SHAPECAST_INLINE static constexpr auto build(const Chosen& chosen, E&& e, double delta) {
    auto x = capture(SHAPECAST_FWD(e));
    return and_then(reduce_over<true>(mean_reducer{}, chosen, x), [&](const auto& mean) SHAPECAST_LAMBDA_INLINE {
      auto deviation = make_map(x.shape(), subtract_op{}, capture_as<value_of<decltype(mean)>>(x), mean);
      auto variance =
          reduce_over<Keep>(mean_reducer{{}, delta > 0x1p63 ? 0x1p63 : delta}, chosen, squared_magnitude(deviation));
      if constexpr (Root) {
        return elementwise<magnitude_root_op>{}(variance);
      } else {
        return variance;
      }
    });
  }
};

enum class norm_order { one, two, infinity };

template <norm_order Order>
struct norm_formula {
  template <bool Keep, class Chosen, class E>
  SHAPECAST_INLINE static constexpr auto build([[maybe_unused]] const Chosen& chosen, [[maybe_unused]] E&& e) {
    using T = mean_reducer::accumulator<value_of<E>>;
    if constexpr (promotes_silently<T, value_of<E>>) {
      return mistake<silent_promotion_to_double<norm_formula, value_of<E>, try_astype>>{};
    } else if constexpr (Order == norm_order::one) {
      return reduce_over<Keep>(sum_reducer{}, chosen, abs(capture_as<T>(SHAPECAST_FWD(e))));
    } else if constexpr (Order == norm_order::two) {
      return elementwise<magnitude_root_op>{}(
          reduce_over<Keep>(sum_reducer{}, chosen, squared_magnitude(capture_as<T>(SHAPECAST_FWD(e)))));
    } else {
      return maximum(reduce_over<Keep>(extreme_reducer<true, false>{}, chosen, abs(capture_as<T>(SHAPECAST_FWD(e)))),
                     0);
    }
  }
};

template <class From, class To>
constexpr axis_set stretched_axes(const From& from, const To& to) {
  axis_set set = 0;
  for (int k = 1; k <= to.rank(); ++k)
    set |= k > from.rank() || (from[-k] == 1 && to[-k] != 1) ? only(to.rank() - k) : 0;
  return set;
}

/// Where both shapes are static, so are the axes.
template <class From, class To>
constexpr auto axes_to_sum([[maybe_unused]] const From& from, [[maybe_unused]] const To& to) {
  if constexpr (static_shape<From> && static_shape<To>) {
    constexpr axis_set set = stretched_axes(From{}, To{});
    constexpr auto nth_axis = [](int n) {
      int axis = 0;
      while (!contains(set, axis) || n-- > 0) ++axis;
      return axis;
    };
    return [&]<int... I>(std::integer_sequence<int, I...>) { return fixed_axes<nth_axis(I)...>{}; }
    (std::make_integer_sequence<int, __builtin_popcountll(set)>{});
  } else {
    index_array<> numbers;
    const axis_set set = stretched_axes(from, to);
    for (int axis = 0; axis < to.rank(); ++axis) {
      if (contains(set, axis)) numbers.push_back(axis);
    }
    return chosen_axes<unknown_count>(numbers.data(), numbers.size(), to.rank(), to);
  }
}

template <class E, class S>
SHAPECAST_INLINE constexpr auto summed_to([[maybe_unused]] E&& e, [[maybe_unused]] const S& shape) {
  using check = decltype(merge_types<S, shape_of<E>, stretch::first, cannot_sum_to, show<shape_of<E>>, show<S>>());
  if constexpr (refused<check>) {
    return check{};
  } else if constexpr (half_float<value_of<E>>) {
    return rounded_to<value_of<E>>(summed_to(capture_unrounded<float>(SHAPECAST_FWD(e)), shape));
  } else {
    check_fit("cannot sum to", shape, "from", e.shape(), stretch::first);
    return and_then(reduce_over<true>(sum_reducer{}, axes_to_sum(shape, e.shape()), SHAPECAST_FWD(e)),
                    [&](auto&& sum) SHAPECAST_LAMBDA_INLINE { return with_shape(SHAPECAST_FWD(sum), shape); });
  }
}

}  // namespace detail

SHAPECAST_REDUCTION(sum, detail::plain_reduction<detail::sum_reducer>);
SHAPECAST_REDUCTION(prod, detail::plain_reduction<detail::prod_reducer>);
SHAPECAST_REDUCTION(mean, detail::plain_reduction<detail::mean_reducer>);
SHAPECAST_REDUCTION(var, detail::variance_formula<false>);
SHAPECAST_REDUCTION(stddev, detail::variance_formula<true>);
SHAPECAST_REDUCTION(min, detail::plain_reduction<detail::extreme_reducer<false>>);
SHAPECAST_REDUCTION(max, detail::plain_reduction<detail::extreme_reducer<true>>);
SHAPECAST_REDUCTION(any_of, detail::plain_reduction<detail::logic_reducer<false>>);
SHAPECAST_REDUCTION(all_of, detail::plain_reduction<detail::logic_reducer<true>>);
SHAPECAST_REDUCTION(count_nonzero, detail::count_formula);

/// The Euclidean norm, the sum of magnitudes, and the greatest magnitude.
SHAPECAST_REDUCTION(vector_norm, detail::norm_formula<detail::norm_order::two>);
SHAPECAST_REDUCTION(l1_norm, detail::norm_formula<detail::norm_order::one>);
SHAPECAST_REDUCTION(max_norm, detail::norm_formula<detail::norm_order::infinity>);

/// Sums over the axes that broadcasting from this shape would stretch: the reverse of `broadcast_to`.
SHAPECAST_LAZY((static_shape S, expression E), sum_to, E, e, (), detail::summed_to(SHAPECAST_FWD(e), S{}));
SHAPECAST_LAZY((expression E, shape_type S), sum_to, E, e, (, const S& shape),
               detail::summed_to(SHAPECAST_FWD(e), shape));

}  // namespace shapecast
