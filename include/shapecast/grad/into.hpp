// The checks that grad_into makes of its destinations, before it writes any.
#pragma once

#include <algorithm>

#include "shapecast/grad/tree.hpp"
#include "shapecast/ops/overlap.hpp"

namespace shapecast::detail {

template <class D, class P>
constexpr auto find_destination_mistake();
/// Why the gradient of P cannot be written into D, if it cannot. D is a reference, unless it is a temporary.
template <class D, class P>
using gradient_write_check = decltype(find_destination_mistake<D, std::remove_cv_t<P>>());

/// A child is a temporary if a temporary owns it.
template <class D, class Child>
using owned_by = std::conditional_t<std::is_lvalue_reference_v<D> || std::ranges::borrowed_range<D>, Child&, Child>;

template <class D, std::size_t I>
auto destination_at() {
  if constexpr (std::is_aggregate_v<std::remove_cvref_t<D>>) {
    return std::type_identity<owned_by<D, child_at<D, I>>>{};
  } else {
    return std::type_identity<decltype(std::get<I>(std::declval<D>()))>{};
  }
}

template <class D, class P, std::size_t... I>
auto check_destinations(std::index_sequence<I...>)
    -> first_mistake<gradient_write_check<typename decltype(destination_at<D, I>())::type, child_at<P, I>>..., int>;

template <class D, class P>
constexpr auto find_destination_mistake() {
  using differs = mistake<gradients_must_be_nested_as_the_parameters_are>;
  using plain = std::remove_cvref_t<D>;
  if constexpr (!holds_tensors<P>) {
    return 0;
  } else if constexpr (expression<D> && expression<P>) {
    return first_mistake<decltype(destination_check<D>()),
                         std::conditional_t<on_device<D> == on_device<P>, int,
                                            mistake<host_and_device_operands_try_to_device_or_to_host>>,
                         std::conditional_t<stored_expression<D> || device_memory<D>, int,
                                            mistake<destination_is_a_lazy_expression_try_eval>>,
                         assignment_check<shape_of<P>, shape_of<D>, stretch::neither>,
                         cast_check<gradient_tensor<P>, value_of<D>>, int>{};
  } else if constexpr (expression<D> || expression<P> || !holds_tensors<D> || uniform_branch<D> != uniform_branch<P>) {
    return differs{};
  } else if constexpr (uniform_branch<P>) {
    constexpr bool lengths_differ = requires {
      requires std::tuple_size<rebound<D, tracer>>::value != std::tuple_size<rebound<P, tracer>>::value;
    };
    return std::conditional_t<lengths_differ, differs, gradient_write_check<owned_by<D, child_of<D>>, child_of<P>>>{};
  } else if constexpr (std::is_aggregate_v<plain> && !is_usable_struct<plain>()) {
    return differs{};
  } else if constexpr (!std::is_same_v<child_indices<plain>, child_indices<P>>) {
    return differs{};
  } else {
    return decltype(check_destinations<D, P>(child_indices<P>{})){};
  }
}

/// The bytes that a destination spans, and which of them it holds, if that may be fewer.
struct gradient_place {
  address_range range;
  const footprint* strided = nullptr;

  /// Contiguous bytes count as one large element.
  footprint held() const {
    if (strided != nullptr) return *strided;
    return {static_cast<index_t>(range.first), static_cast<index_t>(range.last - range.first)};
  }
};

template <class Out>
gradient_place place_of(const Out& out, [[maybe_unused]] arena& memory) {
  if constexpr (known_contiguous<Out>) {
    return {range_of(out.data(), out.nbytes())};
  } else {
    const footprint* own = std::construct_at(memory.array<footprint>(1), footprint_of(out));
    const index_t bytes = dot_product(own->stride.data(), own->steps.data(), own->stride.size()) + own->element_size;
    return {{static_cast<std::uintptr_t>(own->first), static_cast<std::uintptr_t>(own->first + bytes)}, own};
  }
}

/// Throws unless each destination has its parameter's shape, and no two have an element in common.
template <class P, class D>
void check_gradients_fit(const P& parameters, D& into, arena& memory) {
  index_t count = 0;
  for_each_tensor(parameters, into, [&](const auto& parameter, auto& out) {
    check_fit("cannot write a gradient of shape", parameter.shape(), "into", out.shape(), stretch::neither);
    check_not_stretched(out);
    ++count;
  });

  auto* const first = memory.array<gradient_place>(count);
  auto* last = first;
  for_each_tensor(parameters, into, [&](const auto& /*parameter*/, auto& out) {
    if (out.size() > 0) *last++ = place_of(out, memory);
  });
  std::sort(first, last, [](const auto& a, const auto& b) { return a.range.first < b.range.first; });
  for (const gradient_place* a = first; a != last; ++a) {
    for (const gradient_place* b = a + 1; b != last && a->range.overlaps(b->range); ++b) {
      if (overlap_search(a->held(), b->held()).finds())
        raise<std::invalid_argument>("the destinations of two gradients overlap");
    }
  }
}

}  // namespace shapecast::detail
