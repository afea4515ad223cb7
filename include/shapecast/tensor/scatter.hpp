// Scatters an expression into memory, as if all of it and all the indices were read first.
#pragma once

#include "shapecast/cpu/source/scatter.hpp"
#include "shapecast/cpu/source/take.hpp"
#include "shapecast/tensor/tensor.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {

/// Whether a plain loop over a shape ends before a plan would be made.
template <class S>
concept is_short_loop = static_shape<S> && S::static_size >
0 && S::static_size <= 2 * most_scalar_work;

/// Folds each of the row-major values into the memory that the same element of `places` lies in.
template <class Reducer, class Places, class T>
SHAPECAST_INLINE void scatter_each(const Places& places, const T* values) {
  for_each_index<shape_of<Places>>([&](std::size_t position, const index_t* end) SHAPECAST_LAMBDA_INLINE {
    fold_into<Reducer>(address_at(places, end), read_value(values + position));
  });
}

/// With constant bounds and local arrays.
template <class Reducer, bool Along, class Space, class Out, class Indices, class Values>
SHAPECAST_INLINE void scatter_directly(const Out& out, scatter_axis where, const Indices& indices,
                                       const Values& values) {
  using T = value_of<Values>;
  using Index = value_of<Indices>;
  using IndexShape = shape_of<Indices>;
  constexpr index_t count = IndexShape::static_size;
  T terms[static_cast<std::size_t>(Space::static_size)];
  std::int64_t chosen[static_cast<std::size_t>(count)];
  evaluate<true>(tensor_view<T, Space>(unchecked{}, +terms, Space{}), values);
  const split_extents to = split_at<shape_of<Out>>(where.axis);
  with_elements(indices, [&](const Index* given) SHAPECAST_LAMBDA_INLINE {
    for (index_t i = 0; i < count; ++i) chosen[i] = checked_index(read_value(given + i), to.length, where);
  });
  if constexpr (!Along && Out::is_contiguous) {
    const index_t run = smaller(to.after, Space::static_size / count);  // g++ would warn of longer ones
    for (index_t slab = 0; slab < to.before; ++slab) {
      for (index_t i = 0; i < count; ++i)
        fold_run_into<Reducer>(out.data() + (slab * to.length + chosen[i]) * run, terms + (slab * count + i) * run,
                               run);
    }
  } else {
    using Chosen = local_leaf<std::int64_t, IndexShape>;
    scatter_each<Reducer>(take_node<Space, Out, Chosen, Along>(Space{}, where.axis, out, Chosen(chosen)), +terms);
  }
}

/// Folds the values into the elements of `out` that `take`, or `take_along`, would read. They broadcast to the shape of
/// that result, which is a Space. If an index is out of range, it throws with nothing written.
template <class Reducer, bool Along, class Space, class Out, class Indices, class Values,
          class Executor = std::nullptr_t>
SHAPECAST_INLINE void scatter_values(const Out& out, scatter_axis where, const Indices& indices, const Values& values,
                                     [[maybe_unused]] Executor on = nullptr) {
  using T = value_of<Out>;
  using From = value_of<Values>;
  where.along = Along;
  check_not_stretched(out);
  if constexpr (is_short_loop<Space> && is_short_loop<shape_of<Indices>> && static_shape<shape_of<Out>> && number<T> &&
                std::is_same_v<T, From>) {
    scatter_directly<Reducer, Along, Space>(out, where, indices, values);
  } else {
    const scratch_scope scope;
    context shared;
    const source& to = make_source(out, shared);
    shared.destination = range_of(to.data, to.type.size, to.extent, to.stride, to.rank);
    source& given = make_source(indices, shared);
    const scatter_indices checked = read_scatter_indices<value_of<Indices>>(given, to.extent[where.axis], where,
                                                                            std::exchange(shared.overlaps, 0) > 0);
    const auto room = [&] { return reinterpret_cast<From*>(element_type_of<From>.scratch(values.size())); };
    source* from = nullptr;
    From* whole = nullptr;
    if constexpr (streams_into_scatter<Values> && std::is_null_pointer_v<Executor>) {
      from = &operand_source(values, shared);
      if (shared.overlaps > 0) from->write_all(reinterpret_cast<std::byte*>(whole = room()));
    } else {
      evaluate<true>(tensor_view<From, shape_of<Values>>(unchecked{}, whole = room(), values.shape()), values, on);
    }
    if (whole != nullptr)
      from = scratch_new<memory_source>(element_type_of<From>, whole, extents_of(values.shape()).data(), nullptr,
                                        values.rank());
    scatter_into<Reducer, T, From, value_of<Indices>>(to, where, checked, *from);
  }
}

}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
