// The tensor that stores only its non-zero entries, and the ways to and from it.
#pragma once

#include <iosfwd>

#include "shapecast/sparse/operand.hpp"

namespace shapecast {

namespace errors {
template <class>
struct entries_must_be_a_ring_but_are;
}  // namespace errors

namespace detail {

/// Negative indices count from the end.
inline index_t checked_offset(shape_text shape, const index_t* index, std::size_t count) {
  if (count != static_cast<std::size_t>(shape.rank))
    fail<std::out_of_range>(static_cast<index_t>(count), " indices for shape ", shape);
  index_t offset = 0;
  for (int axis = 0; axis < shape.rank; ++axis)
    offset = offset * shape.extents[axis] + checked_index(index[axis], shape.extents[axis], axis);
  return offset;
}

template <class S, class... I>
index_t offset_of_indices(const S& shape, I... i) {
  const index_t index[] = {index_from(+i)..., 0};
  return checked_offset(shown(shape), index, sizeof...(I));
}

template <class E, class T, class S>
using sparse_take_check = first_mistake<assignment_check<operand_shape_t<E>, S, stretch::neither>, cast_check<E, T>>;

template <class E, class T, class S>
concept sparse_assignable_to = sparse_expression<E> && accepted<sparse_take_check<E, T, S>>;
template <class E, class T, class S>
concept sparse_unassignable_to = sparse_expression<E> && refused<sparse_take_check<E, T, S>>;

}  // namespace detail

/// A value type. Copies share their entries until one is changed.
template <ring T, shape_type S = any_shape>
class sparse_tensor {
 public:
  using is_shapecast_separate_array = void;
  using is_shapecast_sparse = void;
  using value_type = T;
  using shape_type = S;

  struct entry {
    std::vector<index_t> index;
    T value;
  };

  /// Zeros if the shape is static, and otherwise empty.
  sparse_tensor() = default;

  /// Zero but for the given entries. Those with the same index are added.
  template <shapecast::shape_type Given>
  requires detail::accepted<detail::equality_check<Given, S>>
  explicit sparse_tensor(const Given& shape, const std::vector<entry>& given = {})
      : shape_(detail::shape_cast<S>(shape)) {
    detail::entries<T> made;
    for (const entry& own : given)
      made.push(detail::checked_offset(detail::shown(shape_), own.index.data(), own.index.size()), own.value);
    made.settle();
    entries_ = detail::share(std::move(made));
  }

  /// Adds up a lazy sum, or converts another sparse tensor. Its static extents must equal these.
  template <detail::sparse_assignable_to<T, S> E>
  sparse_tensor(const E& e)
      : shape_(detail::shape_cast<S>(e.shape(), "cannot assign", "to")), entries_(detail::terms_as<T>(e).add_up()) {}
  template <detail::sparse_unassignable_to<T, S> E, class Why = typename detail::sparse_take_check<E, T, S>::why>
  sparse_tensor(const E&, SHAPECAST_REASON(Why)) SHAPECAST_REFUSED;

  const S& shape() const { return shape_; }
  int rank() const { return shape_.rank(); }
  index_t size() const { return shape_.size(); }
  index_t nnz() const { return static_cast<index_t>(offsets().size()); }

  /// The row-major offsets of the non-zero entries, ascending, and their values. Changing the tensor ends both.
  std::span<const index_t> offsets() const {
    return entries_ != nullptr ? std::span<const index_t>(entries_->offsets) : std::span<const index_t>();
  }
  std::span<const T> values() const {
    return entries_ != nullptr ? std::span<const T>(entries_->values) : std::span<const T>();
  }

  /// One element. Negative indices count from the end, and bad ones throw std::out_of_range.
  template <std::integral... I>
  requires detail::indexable_by<S, sizeof...(I)> T at(I... i)
  const { return read(detail::offset_of_indices(shape_, i...)); }
  template <std::integral... I>
  requires detail::indexable_by<S, sizeof...(I)> T operator()(I... i) const { return at(i...); }

  template <std::integral... I>
  requires(!detail::indexable_by<S, sizeof...(I)>)
      error<errors::wrong_number_of_indices<sizeof...(I), detail::show<S>>> at(I...)
  const;
  template <std::integral... I>
  requires(!detail::indexable_by<S, sizeof...(I)>) error<errors::wrong_number_of_indices<sizeof...(I), detail::show<S>>>
  operator()(I...) const;

  /// The only element.
  template <shapecast::shape_type Own = S>
  requires detail::accepted<decltype(detail::item_check<Own>())> T item()
  const {
    if (size() != 1) {
      detail::fail<shape_error>("item() needs one element, but the shape is ",
                                detail::shape_text(detail::shown(shape_)));
    }
    return read(0);
  }
  template <shapecast::shape_type Own = S>
  error<typename decltype(detail::item_check<Own>())::why> item() const;

  /// Replaces one element; a zero removes it. It moves the entries that follow, so build large tensors from a list.
  void set(const std::vector<index_t>& index, T value) {
    const index_t offset = detail::checked_offset(detail::shown(shape_), index.data(), index.size());
    if (entries_.use_count() != 1)
      entries_ = std::make_shared<detail::entries<T>>(entries_ != nullptr ? *entries_ : detail::entries<T>());
    auto& own = const_cast<detail::entries<T>&>(*entries_);  // made without const, and shared with nothing
    const index_t place = place_of(offset);
    const bool is_stored = place < nnz() && own.offsets.data()[place] == offset;
    own.is_one_hot = false;
    if (ring_traits<T>::is_zero(value)) {
      if (is_stored) {
        own.values.erase(own.values.begin() + place);
        own.offsets.erase(own.offsets.begin() + place);
      }
    } else if (is_stored) {
      own.values.data()[place] = std::move(value);
    } else {
      if (own.offsets.size() == own.offsets.capacity()) own.offsets.reserve(2 * own.size() + 1);
      own.values.insert(own.values.begin() + place, std::move(value));
      own.offsets.insert(own.offsets.begin() + place, offset);
    }
  }

 private:
  friend detail::sparse_access;

  sparse_tensor(detail::unchecked /*tag*/, const S& shape, detail::shared_entries<T> parts)
      : shape_(shape), entries_(std::move(parts)) {}

  detail::terms<T> as_terms() const { return detail::terms<T>(nnz() > 0 ? entries_ : nullptr); }

  index_t place_of(index_t offset) const {
    const std::span<const index_t> every = offsets();
    return std::lower_bound(every.begin(), every.end(), offset) - every.begin();
  }
  T read(index_t offset) const {
    const index_t place = place_of(offset);
    if (place == nnz() || offsets().data()[place] != offset) return ring_traits<T>::zero();
    return values().data()[place];
  }

  S shape_ = detail::empty_shape<S>();
  detail::shared_entries<T> entries_;
};

template <sparse_expression E>
sparse_tensor(const E&) -> sparse_tensor<typename E::value_type, typename E::shape_type>;

namespace detail {

template <class T, class S>
sparse_tensor<T, S> make_sparse(const S& shape, shared_entries<T> parts) {
  return sparse_access::make<sparse_tensor<T, S>>(shape, std::move(parts));
}

template <array_operand E>
auto sparse_copy([[maybe_unused]] const E& e) {
  using T = operand_value<E>;
  if constexpr (!ring<T>) {
    return mistake<entries_must_be_a_ring_but_are<T>>{};
  } else if constexpr (refused<trace_check<E>>) {
    return trace_check<E>{};
  } else {
    return make_sparse<T>(e.shape(), terms_as<T>(e).add_up());
  }
}

template <array_operand E>
auto dense_copy([[maybe_unused]] E&& e) {
  if constexpr (sparse_expression<E>) {
    using T = operand_value<E>;
    tensor<T, operand_shape_t<E>> made(e.shape(), uninitialized);
    std::fill(made.begin(), made.end(), ring_traits<T>::zero());
    if (const shared_entries<T> parts = terms_as<T>(e).add_up()) {
      for (std::size_t i = 0; i < parts->size(); ++i) made.data()[parts->offsets[i]] = parts->values[i];
    }
    return made;
  } else if constexpr (refused<trace_check<E>>) {
    return trace_check<E>{};
  } else {
    return eval(SHAPECAST_FWD(e));
  }
}

}  // namespace detail

/// The non-zero entries of any tensor, expression or lazy sum.
SHAPECAST_CHECKED((detail::array_operand E), to_sparse, (const E& e), detail::sparse_copy(e));

/// Any tensor, expression or lazy sum, as a `tensor`.
SHAPECAST_CHECKED((detail::array_operand E), to_dense, (E && e), detail::dense_copy(SHAPECAST_FWD(e)));

/// 1 at one index, and 0 elsewhere. Contracting with it is a slice, and multiplies nothing.
template <ring_with_one T, shape_type S, std::integral... I>
requires detail::indexable_by<S, sizeof...(I)> sparse_tensor<T, S> one_hot(const S& shape, I... index) {
  detail::entries<T> made;
  made.push(detail::offset_of_indices(shape, index...), detail::ring_one<T>());
  made.is_one_hot = true;
  return detail::make_sparse<T>(shape, detail::share(std::move(made)));
}

/// `one_hot<double, 4>(2)`
template <ring_with_one T, index_t... N, std::integral... I>
requires static_shape<shape<N...>> && detail::indexable_by < shape<N...>,
sizeof...(I) > sparse_tensor<T, shape<N...>> one_hot(I... index) { return one_hot<T>(shape<N...>{}, index...); }

/// The shape, and then a line for each non-zero entry.
template <class Traits, ring T, shape_type S>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const sparse_tensor<T, S>& t) {
  out << "sparse " << t.shape();
  for (std::size_t i = 0; i < t.offsets().size(); ++i) {
    auto index = t.shape().extents();
    index_t rest = t.offsets()[i];
    for (int axis = t.rank(); axis-- > 0;) {
      const index_t extent = std::exchange(index[axis], rest % index[axis]);
      rest /= extent;
    }
    detail::message place;
    out << "\n  " << (place << detail::shape_text{index.data(), index.size()}).c_str() << " ";
    if constexpr (detail::integer<T>) {
      out << +t.values()[i];
    } else {
      out << t.values()[i];
    }
  }
  return out;
}

}  // namespace shapecast
