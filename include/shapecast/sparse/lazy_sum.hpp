// Scaled terms that are not added until a result needs them.
#pragma once

#include "shapecast/sparse/sparse_tensor.hpp"

namespace shapecast {

/// A value type. A term is taken by value, so it need not outlive the sum.
template <ring T, shape_type S = any_shape>
class lazy_sum {
  template <class E>
  using term_check =
      detail::first_mistake<detail::assignment_check<detail::operand_shape_t<E>, S, detail::stretch::first>,
                            detail::cast_check<E, T>>;

 public:
  using is_shapecast_separate_array = void;
  using is_shapecast_sparse = void;
  using value_type = T;
  using shape_type = S;

  /// Zero, with no terms. Run-time extents are empty.
  lazy_sum() = default;

  template <shapecast::shape_type Given>
  requires detail::accepted<detail::equality_check<Given, S>>
  explicit lazy_sum(const Given& shape) : shape_(detail::shape_cast<S>(shape)) {}

  /// From a sparse tensor or another sum, whose static extents must equal these.
  template <detail::sparse_assignable_to<T, S> E>
  lazy_sum(const E& e)
      : shape_(detail::shape_cast<S>(e.shape(), "cannot assign", "to")), terms_(detail::terms_as<T>(e)) {}
  template <detail::sparse_unassignable_to<T, S> E, class Why = typename detail::sparse_take_check<E, T, S>::why>
  lazy_sum(const E&, SHAPECAST_REASON(Why)) SHAPECAST_REFUSED;

  /// Adds a tensor, an expression or another sum, which broadcasts to this shape.
  template <detail::array_operand E>
  requires detail::accepted<term_check<E>> lazy_sum& add(const E& term) {
    terms_.add(take(term));
    return *this;
  }
  template <detail::scalar_for<T> C, detail::array_operand E>
  requires detail::accepted<term_check<E>> lazy_sum& add(const C& coefficient, const E& term) {
    detail::terms<T> scaled = take(term);
    scaled.scale(detail::non_zeros<T>(&coefficient, 1));
    terms_.add(std::move(scaled));
    return *this;
  }
  template <detail::array_operand E>
  error<typename term_check<E>::why> add(const E& term);
  template <detail::scalar_for<T> C, detail::array_operand E>
  error<typename term_check<E>::why> add(const C& coefficient, const E& term);

  const S& shape() const { return shape_; }
  int rank() const { return shape_.rank(); }
  index_t size() const { return shape_.size(); }
  /// The terms that are not zero, those of nested sums included.
  index_t term_count() const { return static_cast<index_t>(terms_.count()); }
  /// The non-zero entries of the total, which it has to compute.
  index_t nnz() const { return sparse_tensor<T, S>(*this).nnz(); }

 private:
  friend detail::sparse_access;

  lazy_sum(detail::unchecked /*tag*/, const S& shape, detail::terms<T> parts)
      : shape_(shape), terms_(std::move(parts)) {}

  const detail::terms<T>& as_terms() const { return terms_; }

  template <class E>
  detail::terms<T> take(const E& term) const {
    detail::check_fit("cannot add", term.shape(), "to", shape_, detail::stretch::first);
    return detail::stretched_terms<T>(term, shape_);
  }

  S shape_ = detail::empty_shape<S>();
  detail::terms<T> terms_;
};

/// Prints the total.
template <class Traits, ring T, shape_type S>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const lazy_sum<T, S>& sum) {
  return out << sparse_tensor<T, S>(sum);
}

namespace detail {

template <class E>
inline constexpr bool is_lazy_sum = false;
template <class T, class S>
inline constexpr bool is_lazy_sum<lazy_sum<T, S>> = true;

}  // namespace detail
}  // namespace shapecast
