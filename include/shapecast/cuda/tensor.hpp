// The tensor that owns memory on a device, and the ways in and out of it.
#pragma once

#include "shapecast/cuda/assign.hpp"

namespace shapecast {
namespace detail::gpu {

/// The first reason why a device's tensor of T and S cannot take the shape and values of E, if any.
template <class E, class T, class S>
using take_check =
    first_mistake<std::conditional_t<expression<E>, assignment_check<operand_shape_t<E>, S, stretch::neither>, S>,
                  typename side_check<E, true>::type, cast_check<E, T>>;

template <class E, class T, class S>
concept assignable_to = operand_for<E, T> && accepted<take_check<E, T, S>>;

template <class... E>
using eval_check = first_mistake<trace_check<E>..., typename side_check<E, true>::type...>;

}  // namespace detail::gpu

namespace cuda {

/// Row-major elements on the current device, with value semantics. Its memory comes and goes in the order of the
/// thread's stream, and lasts while a view or an expression uses it.
template <device_element T, shape_type S = any_shape>
requires(!std::is_const_v<T>) class tensor : public detail::expression_base<tensor<T, S>, S> {
  using view_type = detail::gpu::dense_view<T, S>;

 public:
  using value_type = T;
  using wrapped = detail::gpu::dense_view<const T, S>;
  using device_strides = typename view_type::device_strides;
  static constexpr bool is_inline = false;
  static constexpr detail::node_traits traits = detail::device_leaf;

  /// Zeros if the shape is static, and otherwise empty.
  tensor() : tensor(detail::empty_shape<S>()) {}
  tensor(const tensor& other) : tensor(other.shape(), uninitialized) { detail::write(*this, other); }
  tensor(tensor&& other) noexcept : node(other.node) { other.clear(); }
  tensor& operator=(const tensor& other) & { return take(other.shape(), other); }
  tensor& operator=(tensor&& other) & noexcept {
    if (this != &other) node.rebind(other.node), other.clear();
    return *this;
  }

  /// Zeros.
  template <shapecast::shape_type Given>
  requires detail::accepted<detail::equality_check<Given, S>>
  explicit tensor(const Given& shape) : tensor(shape, uninitialized) {
    if (this->size() > 0) {
      detail::gpu::check(
          cudaMemsetAsync(data(), 0, static_cast<std::size_t>(this->nbytes()), detail::gpu::current_stream),
          "clear elements");
    }
  }
  template <std::integral... I>
  requires(sizeof...(I) > 0 && !static_shape<S> && std::is_constructible_v<S, I...>) explicit tensor(I... extents)
      : tensor(S(extents...)) {}

  template <shapecast::shape_type Given>
  requires detail::accepted<detail::equality_check<Given, S>> tensor(const Given& shape, uninitialized_t /*tag*/)
      : node(allocate(detail::shape_cast<S>(shape))) {}

  /// Evaluates an expression on the device.
  template <expression E>
  requires detail::gpu::assignable_to<E, T, S> tensor(const E& e)
      : node(allocate(detail::shape_cast<S>(e.shape(), "cannot assign", "to"))) {
    detail::write(*this, e);
  }
  template <expression E, class Why = typename detail::gpu::take_check<E, T, S>::why>
  tensor(const E&, SHAPECAST_REASON(Why)) SHAPECAST_REFUSED;

  /// Takes over the memory of a tensor with another shape type.
  template <shapecast::shape_type Given>
  requires(!std::is_same_v<Given, S> && detail::gpu::assignable_to<tensor<T, Given>, T, S>)
      tensor(tensor<T, Given>&& other)
      : node(over(other.data(), detail::shape_cast<S>(other.shape(), "cannot assign", "to"), other.owner())) {
    tensor<T, Given>(std::move(other)).clear();
  }

  /// Takes the shape and values of an expression. A scalar fills, and keeps the shape.
  template <detail::gpu::assignable_to<T, S> E>
  tensor& operator=(const E& e) & {
    if constexpr (expression<E>) {
      return take(detail::shape_cast<S>(e.shape(), "cannot assign", "to"), e);
    } else {
      return take(shape(), e);
    }
  }
  template <detail::operand_for<T> E>
  shapecast::error<typename detail::gpu::take_check<E, T, S>::why> operator=(const E& e) &;
  template <detail::operand_for<T> E>
  shapecast::error<errors::write_to_a_temporary_would_be_lost_try_masked_assign> operator=(const E& e) &&;

  const S& shape() const { return node.shape(); }
  const auto& strides() const { return node.strides(); }
  /// An address on the device.
  T* data() { return node.data(); }
  const T* data() const { return node.data(); }
  const std::shared_ptr<const void>& owner() const { return node.owner(); }

  /// A view of all the elements.
  view_type view() { return node; }
  wrapped view() const { return node; }

 private:
  template <device_element U, shapecast::shape_type Other>
  requires(!std::is_const_v<U>) friend class tensor;
  template <class E>
  friend constexpr decltype(auto) detail::capture(E&&);

  static view_type over(T* data, const S& shape, std::shared_ptr<const void> owner) {
    return {detail::unchecked{}, data, shape, detail::row_major_strides(shape.extents()), std::move(owner)};
  }
  static view_type allocate(const S& shape) {
    detail::check_size(detail::shown(shape), sizeof(T));
    const std::shared_ptr<void> memory = detail::gpu::shared_memory(shape.size() * index_t{sizeof(T)});
    return over(static_cast<T*>(memory.get()), shape, memory);
  }
  void clear() noexcept { node.rebind(over(nullptr, detail::empty_shape<S>(), nullptr)); }

  template <class E>
  tensor& take(const S& wanted, const E& e) {
    const view_type to = wanted == shape() && data() != nullptr ? node : allocate(wanted);
    detail::write(to, e);
    node.rebind(to);
    return *this;
  }

  view_type node;
};

template <expression E>
tensor(const E&) -> tensor<value_of<E>, shape_of<E>>;

}  // namespace cuda

namespace detail {
namespace gpu {

template <expression E>
auto moved_to_device([[maybe_unused]] const E& e) {
  using T = value_of<E>;
  using check =
      first_mistake<trace_check<E>, available_if<device_number<T>, T>, typename side_check<E, on_device<E>>::type>;
  if constexpr (refused<check>) {
    return check{};
  } else if constexpr (on_device<E>) {
    return cuda::tensor<T, shape_of<E>>(e);
  } else if constexpr (known_contiguous<E>) {
    cuda::tensor<T, shape_of<E>> made(e.shape(), uninitialized);
    transfer(made.data(), e.data(), e.nbytes(), cudaMemcpyHostToDevice);
    return made;
  } else {
    return moved_to_device(eval(e));
  }
}

template <expression E>
auto moved_to_host([[maybe_unused]] const E& e) {
  using check = first_mistake<trace_check<E>, typename side_check<E, on_device<E>>::type>;
  using result = tensor<value_of<E>, shape_of<E>>;
  if constexpr (refused<check>) {
    return check{};
  } else if constexpr (!on_device<E>) {
    return result(e);
  } else {
    const auto fetch = [&](const void* from) {
      result made(e.shape(), uninitialized);
      transfer(made.data(), from, e.nbytes(), cudaMemcpyDeviceToHost);
      return made;
    };
    if constexpr (device_memory<E>) {
      if (is_row_major(e.shape().extents().data(), e.strides().data(), e.rank())) return fetch(e.data());
    }
    cuda::tensor<value_of<E>, shape_of<E>> dense(e.shape(), uninitialized);
    write(dense, e);
    return fetch(dense.data());
  }
}

template <expression... E>
auto evaluated([[maybe_unused]] const E&... e) {
  if constexpr (refused<eval_check<E...>>) {
    return eval_check<E...>{};
  } else if constexpr (sizeof...(E) == 1) {
    return cuda::tensor(e...);
  } else {
    std::tuple made{cuda::tensor<value_of<E>, shape_of<E>>(e.shape(), uninitialized)...};
    std::apply([&](auto&... to) { assign(std::tie(to...), std::tie(e...)); }, made);
    return made;
  }
}

/// Expressions of which some lie on a device.
template <class... E>
concept device_operands = (expression<E> && ...) && (on_device<E> || ...) && !(traced<E> || ...);

}  // namespace gpu

template <class E>
value_of<E> item_on_device(const E& e) {
  static_assert(!E::traits.traced, "reading this element would lose its gradient: keep it lazy, or use stop_gradient");
  static_assert(accepted<typename side_check<E, true>::type>,
                "a part of this cannot run on the device: eval says which");
  return *gpu::moved_to_host(e).data();
}

}  // namespace detail

/// Evaluates into a new cuda::tensor, or several expressions into a tuple of them.
template <expression... E>
requires detail::gpu::device_operands<E...>
auto eval(const E&... e) -> detail::if_accepted<decltype(detail::gpu::evaluated(e...))> {
  return detail::gpu::evaluated(e...);
}
template <expression... E>
requires detail::gpu::device_operands<E...>
auto eval(const E&... e) -> error<typename decltype(detail::gpu::evaluated(e...))::why>;

namespace cuda {

/// A cuda::tensor with the values of any expression. The host computes one that has nothing on the device.
SHAPECAST_CHECKED((expression E), to_device, (const E& e), detail::gpu::moved_to_device(e));

/// A tensor on the host with the values of any expression. It waits for them.
SHAPECAST_CHECKED((expression E), to_host, (const E& e), detail::gpu::moved_to_host(e));

/// The launches that would evaluate an expression, and the source of its kernels. It compiles none.
template <expression E>
requires detail::accepted<detail::gpu::eval_check<E>> std::string explain(const E& e) {
  using namespace detail::gpu;
  const dense_view<value_of<E>, shape_of<E>> nowhere(
      detail::unchecked{}, reinterpret_cast<value_of<E>*>(index_t{1} << 62),  // NOLINT(performance-no-int-to-ptr)
      e.shape(), detail::row_major_strides(e.shape().extents()), nullptr);
  journal written;
  write_output(written, nowhere, detail::capture(e));
  written.finish();
  return make_plan(written, device::current()).text();
}

}  // namespace cuda
}  // namespace shapecast
