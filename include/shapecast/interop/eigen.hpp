// Eigen's dense matrices and arrays, and the blocks, maps and references that point into them.
#pragma once

#include "shapecast/core/prologue.hpp"

#include <Eigen/Core>
#include <array>
#include <climits>

#include "shapecast/interop/lend.hpp"

namespace shapecast {

namespace errors {
template <class>
struct eigen_needs_rank_1_or_2;
}  // namespace errors

namespace detail {

/// Eigen's own type, where a user's class derives from it.
template <class Derived>
auto eigen_type(const Eigen::DenseBase<Derived>&) -> std::type_identity<Derived>;

}  // namespace detail

/// Any dense object or expression of Eigen's.
template <class M>
concept eigen_dense = requires(const std::remove_reference_t<M>& m) {
  detail::eigen_type(m);
};

namespace detail {

template <class T, class From, class To>
using replaced = std::conditional_t<std::is_same_v<T, From>, To, T>;
template <class T>
using from_eigen_scalar = replaced<replaced<T, Eigen::half, float16>, Eigen::bfloat16, bfloat16>;
template <class T>
using to_eigen_scalar = replaced<replaced<T, float16, Eigen::half>, bfloat16, Eigen::bfloat16>;

/// Whether the elements may lie in the object itself. A Ref to const holds a copy of what it cannot point to.
template <class M>
inline constexpr bool eigen_may_own = std::is_base_of_v<Eigen::PlainObjectBase<M>, M>;
template <class M, int Options, class Stride>
inline constexpr bool eigen_may_own<Eigen::Ref<const M, Options, Stride>> = true;
template <class M>
inline constexpr bool eigen_may_own<Eigen::NestByValue<M>> = eigen_may_own<M>;

/// Whether each row or column starts where the one before it ends.
template <class M>
inline constexpr bool eigen_is_packed = std::is_base_of_v<Eigen::PlainObjectBase<M>, M> ||
                                        (int{M::OuterStrideAtCompileTime} != Eigen::Dynamic &&
                                         int{M::OuterStrideAtCompileTime} == int{M::ColsAtCompileTime});
template <class M, int Options>
inline constexpr bool eigen_is_packed<Eigen::Map<M, Options, Eigen::Stride<0, 0>>> = true;

/// Whether M is, or is a part of, `m(rows, columns)`. That claims to have memory, but lacks or misstates its strides.
template <class M>
inline constexpr bool eigen_is_indexed = false;
template <class M>
requires requires(const M& m) { m.nestedExpression(); }
inline constexpr bool eigen_is_indexed<M> = requires(const M& m) { m.rowIndices(); }
|| eigen_is_indexed<std::remove_cvref_t<decltype(std::declval<const M&>().nestedExpression())>>;

/// The steps to the next row and column. A diagonal's own `innerStride()` takes its matrix's to be 1, and its wrappers
/// pass that on.
struct eigen_strides {
  using steps = std::array<index_t, 2>;

  template <class M>
  static steps of(const M& m) {
    return {m.rowStride(), m.colStride()};
  }
  template <class M, int Offset>
  static steps of(const Eigen::Diagonal<M, Offset>& m) {
    const steps nested = of(m.nestedExpression());
    return {nested[0] + nested[1], nested[0] + nested[1]};
  }
  template <class M>
  static steps of(const Eigen::Transpose<M>& m) {
    const steps nested = of(m.nestedExpression());
    return {nested[1], nested[0]};
  }
  template <class M>
  static steps of(const Eigen::ArrayWrapper<M>& m) {
    return of(m.nestedExpression());
  }
  template <class M>
  static steps of(const Eigen::MatrixWrapper<M>& m) {
    return of(m.nestedExpression());
  }
};

constexpr index_t from_eigen_extent(int extent) { return extent == Eigen::Dynamic ? dyn : extent; }

template <eigen_dense Given>
auto view_eigen([[maybe_unused]] Given&& given) {
  using M = typename decltype(eigen_type(given))::type;
  if constexpr ((int{M::Flags} & Eigen::DirectAccessBit) == 0 || eigen_is_indexed<M>) {
    return mistake<lazy_expression_has_no_memory_try_eval>{};
  } else if constexpr (eigen_may_own<M> && !std::is_lvalue_reference_v<Given>) {
    return mistake<view_of_a_temporary_would_dangle>{};
  } else {
    const_like<std::remove_reference_t<Given>, M>& m = given;
    using T = const_like<pointee_of<decltype(m)>, from_eigen_scalar<typename M::Scalar>>;
    T* data = same_bits<T>(m.data());
    constexpr bool unit_step = int{M::InnerStrideAtCompileTime} == 1;
    if constexpr (M::IsVectorAtCompileTime != 0) {
      const shape<from_eigen_extent(M::SizeAtCompileTime)> extents(m.size());
      if constexpr (unit_step) {
        return tensor_view(data, extents);
      } else {
        return view(data, extents, {eigen_strides::of(m)[M::RowsAtCompileTime == 1 ? 1 : 0]});
      }
    } else {
      const shape<from_eigen_extent(M::RowsAtCompileTime), from_eigen_extent(M::ColsAtCompileTime)> extents(m.rows(),
                                                                                                            m.cols());
      if constexpr (unit_step && M::IsRowMajor != 0 && eigen_is_packed<M>) {
        return tensor_view(data, extents);
      } else {
        const eigen_strides::steps steps = eigen_strides::of(m);
        return view(data, extents, {steps[0], steps[1]});
      }
    }
  }
}

/// Eigen puts the temporaries of a fixed size on the stack, and refuses to compile those above its limit.
template <class T, index_t Rows, index_t Cols>
constexpr int to_eigen_extent(index_t extent) {
  constexpr index_t limit = EIGEN_STACK_ALLOCATION_LIMIT > 0 ? EIGEN_STACK_ALLOCATION_LIMIT : INT_MAX;
  constexpr bool fits = larger(Rows, 1) * larger(Cols, 1) <= limit / index_t{sizeof(T)};
  return extent == 1 || (extent != dyn && fits) ? static_cast<int>(extent) : Eigen::Dynamic;
}

/// A Ref would take a stride of 0 to mean the default one, and read other elements.
template <stored_expression E>
void check_no_zero_stride(const E& e) {
  const auto strides = strides_in(e);
  for (int axis = 0; axis < e.rank(); ++axis) {
    if (strides[axis] == 0 && e.extent(axis) > 1 && e.size() > 0)
      fail<shape_error>("cannot give Eigen a stride of 0, on axis ", axis, ": eval the argument first");
  }
}

template <template <class, int, int, int, int, int> class Plain, expression E>
auto lend_eigen([[maybe_unused]] E&& e) {
  using S = std::conditional_t<ranked_shape<shape_of<E>>, shape_of<E>, shape<dyn, dyn>>;
  if constexpr (refused<lend_check<E>>) {
    return lend_check<E>{};
  } else if constexpr (S::static_rank != 1 && S::static_rank != 2) {
    return mistake<eigen_needs_rank_1_or_2<show<S>>>{};
  } else {
    using T = to_eigen_scalar<value_of<E>>;
    constexpr index_t height = S::static_extents[0];
    constexpr index_t width = S::static_rank == 2 ? S::static_extents[1] : 1;
    constexpr int rows = to_eigen_extent<T, height, width>(height);
    constexpr int cols = to_eigen_extent<T, height, width>(width);
    constexpr bool column = cols == 1 && rows != 1;  // Eigen allows it only one order
    using plain =
        const_like<pointee_of<E>, Plain<T, rows, cols, column ? Eigen::ColMajor : Eigen::RowMajor, rows, cols>>;

    const auto extents = shape_cast<S>(e.shape(), "cannot give Eigen", "as").extents();
    if constexpr (!std::remove_cvref_t<E>::is_contiguous) check_no_zero_stride(e);
    const index_t col_count = S::static_rank == 2 ? extents[S::static_rank - 1] : 1;
    auto* data = same_bits<const_like<pointee_of<E>, T>>(e.data());
    if constexpr (std::remove_cvref_t<E>::is_contiguous) {
      return Eigen::Map<plain>(data, extents[0], col_count);
    } else if constexpr (rows == 1 || cols == 1) {
      const Eigen::InnerStride<> step(e.strides()[column ? 0 : S::static_rank - 1]);
      return Eigen::Map<plain, Eigen::Unaligned, Eigen::InnerStride<>>(data, extents[0], col_count, step);
    } else {
      using strides = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
      return Eigen::Map<plain, Eigen::Unaligned, strides>(data, extents[0], col_count,
                                                          strides(e.strides()[0], e.strides()[1]));
    }
  }
}

}  // namespace detail

/// The elements of an Eigen object that has memory. A type that is always a row or a column gives rank 1.
SHAPECAST_CHECKED((eigen_dense M), view, (M && m), detail::view_eigen(SHAPECAST_FWD(m)));

/// The elements as an Eigen::Map of a Matrix. Rank 1 gives a column, and any_shape must have rank 2.
SHAPECAST_CHECKED((expression E), as_eigen_matrix, (E && e), detail::lend_eigen<Eigen::Matrix>(SHAPECAST_FWD(e)));

/// The same, as a Map of an Array.
SHAPECAST_CHECKED((expression E), as_eigen_array, (E && e), detail::lend_eigen<Eigen::Array>(SHAPECAST_FWD(e)));

}  // namespace shapecast

#include "shapecast/core/epilogue.hpp"
