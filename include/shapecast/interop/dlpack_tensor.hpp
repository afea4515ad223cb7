// DLPack's DLTensor, which describes memory and owns nothing.
#pragma once

#include <dlpack/dlpack.h>

#include <cstdint>
#include <cstring>
#include <span>

#include "shapecast/interop/lend.hpp"

namespace shapecast {

namespace errors {
template <class>
struct dlpack_has_no_type_for;
}  // namespace errors

/// bool, the integers, the floats of 16 to 64 bits and their complex numbers; maybe const.
template <class T>
concept dlpack_element = detail::number<std::remove_const_t<T>> && sizeof(detail::real_t<std::remove_const_t<T>>) <= 8;

namespace detail {

/// kDLBool, which headers before 0.8 lack.
inline constexpr int dlpack_bool = 6;

template <dlpack_element T>
constexpr DLDataType dlpack_type() {
  constexpr int codes[] = {dlpack_bool, kDLUInt, kDLInt, kDLFloat, kDLComplex};  // by kind
  const int code = std::is_same_v<T, bfloat16> ? int{kDLBfloat} : codes[static_cast<int>(kind_of<T>)];
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * sizeof(T)), 1};
}

SHAPECAST_COLD inline void put_type(message& out, DLDataType type) {
  constexpr const char* names[] = {"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  if (type.code <= dlpack_bool) {
    out << names[type.code] << int{type.bits};
  } else {
    out << "type " << int{type.code} << " with " << int{type.bits} << " bits";
  }
  if (type.lanes != 1) out << "x" << int{type.lanes};
}

inline void check_dlpack_type(DLDataType found, DLDataType wanted) {
  if (found.code == wanted.code && found.bits == wanted.bits && found.lanes == 1) return;
  message text;
  put_type(text << "cannot view a DLPack tensor of ", found);
  put_type(text << " as ", wanted);
  raise<std::invalid_argument>(text.c_str());
}

inline int device_type_of(const DLDevice& device) {
  int type = 0;  // a newer producer's may be outside this header's enum
  std::memcpy(&type, &device.device_type, sizeof type);
  return type;
}

inline void check_dlpack_device(const DLDevice& device) {
  const int type = device_type_of(device);
  if (type != kDLCPU && type != kDLCUDAHost && type != kDLROCMHost && type != kDLCUDAManaged)
    fail<std::invalid_argument>("the CPU cannot read a DLPack tensor on a device of type ", type);
}

inline strided_view<char> read_dltensor(const DLTensor& from, DLDataType type, std::size_t alignment) {
  check_dlpack_device(from.device);
  check_dlpack_type(from.dtype, type);
  if (from.ndim < 0) fail<shape_error>("a DLPack tensor has rank ", from.ndim);
  check_rank(from.ndim);
  if (from.ndim > 0 && from.shape == nullptr) raise<std::invalid_argument>("a DLPack tensor has a null shape");
  const any_shape shape(std::span(from.shape, static_cast<std::size_t>(from.ndim)));
  auto strides = row_major_strides(shape.extents());
  if (shape.size() == 0) return {unchecked{}, nullptr, shape, strides};
  for (int axis = 0; from.strides != nullptr && axis < from.ndim; ++axis) strides[axis] = from.strides[axis];
  if (from.data == nullptr) raise<std::invalid_argument>("a DLPack tensor has null data");
  if (from.byte_offset > PTRDIFF_MAX / 2) raise<std::invalid_argument>("a DLPack tensor's byte offset overflows");
  char* first = static_cast<char*>(from.data) + from.byte_offset;
  if (reinterpret_cast<std::uintptr_t>(first) % alignment != 0)
    raise<std::invalid_argument>("a DLPack tensor's elements are misaligned");
  return {unchecked{}, first, shape, strides};
}

}  // namespace detail

/// The elements that a DLTensor describes. Throws unless the CPU can read them as T, at shape S.
template <dlpack_element T, shape_type S = any_shape>
strided_view<T, S> view_dlpack(const DLTensor& from) {
  const auto found = detail::read_dltensor(from, detail::dlpack_type<std::remove_const_t<T>>(), alignof(T));
  return {reinterpret_cast<T*>(found.data()), detail::shape_cast<S>(found.shape()), found.strides()};
}

/// A DLTensor, with the extents and strides that it points to. It does not own the elements.
template <dlpack_element T>
class dltensor {
 public:
  template <stored_expression E>
  dltensor(detail::unchecked /*tag*/, const E& e) {
    const auto strides = detail::strides_in(e);
    for (int axis = 0; axis < e.rank(); ++axis) {
      extents_[axis] = e.shape().extents()[axis];
      strides_[axis] = strides[axis];
    }
    tensor_.data = e.size() == 0 ? nullptr : const_cast<value_of<E>*>(e.data());
    tensor_.device = {kDLCPU, 0};
    tensor_.ndim = e.rank();
    tensor_.dtype = detail::dlpack_type<value_of<E>>();
    tensor_.shape = extents_;
    tensor_.strides = strides_;
  }
  dltensor(const dltensor&) = delete;
  dltensor& operator=(const dltensor&) = delete;

  /// A DLTensor cannot say that its elements are const, so the pointer does.
  detail::const_like<T, DLTensor>* get() const& { return &tensor_; }
  error<errors::view_of_a_temporary_would_dangle> get() const&&;

 private:
  mutable DLTensor tensor_{};
  std::int64_t extents_[max_rank];
  std::int64_t strides_[max_rank];
};

namespace detail {

template <class E>
using dlpack_check =
    std::conditional_t<dlpack_element<value_of<E>>, std::true_type, mistake<dlpack_has_no_type_for<value_of<E>>>>;

template <expression E>
auto lend_dltensor([[maybe_unused]] E&& e) {
  using check = first_mistake<dlpack_check<E>, lend_check<E>>;
  if constexpr (refused<check>) {
    return check{};
  } else {
    return dltensor<pointee_of<E>>(unchecked{}, e);
  }
}

}  // namespace detail

/// Describes the elements, for a function that takes a `DLTensor*` and does not keep it.
SHAPECAST_CHECKED((expression E), as_dltensor, (E && e), detail::lend_dltensor(SHAPECAST_FWD(e)));

}  // namespace shapecast
