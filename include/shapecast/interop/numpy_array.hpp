// Checks and makes NumPy arrays for pybind11.hpp, with the element type and the shape erased.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "shapecast/interop/lend.hpp"

// pybind11's types are hidden, and g++ warns of a visible class that holds one.
#pragma GCC visibility push(hidden)
namespace shapecast::detail::numpy {

namespace py = pybind11;

/// Throws ImportError for bfloat16 unless ml_dtypes, which adds it to NumPy, is installed.
template <class T>
py::dtype dtype_of() {
  if constexpr (std::is_same_v<T, float16>) {
    return py::dtype("float16");
  } else if constexpr (std::is_same_v<T, bfloat16>) {
    return py::dtype::from_args(py::module_::import("ml_dtypes").attr("bfloat16"));
  } else {
    return py::dtype::of<T>();
  }
}

/// What a parameter needs of an array.
struct request {
  py::dtype (*dtype)();
  index_t size;       // of an element
  index_t alignment;  // of an element
  shape_text shape;   // with `dyn` for any extent, and unknown_rank for any rank
  bool row_major;
  bool writable;
};

inline bool shape_fits(const py::array& array, shape_text wanted) {
  if (wanted.rank == unknown_rank) return array.ndim() <= max_rank;
  return std::equal(wanted.extents, wanted.extents + wanted.rank, array.shape(), array.shape() + array.ndim(),
                    [](index_t extent, index_t found) { return extent == dyn || extent == found; });
}

inline any_shape shape_of_array(const py::array& array) {
  return any_shape(std::span(array.shape(), static_cast<std::size_t>(array.ndim())));
}

/// NumPy leaves anything in a stride that is never used.
inline index_array<> strides_of_array(const py::array& array, index_t element_size) {
  auto strides = row_major_strides(shape_of_array(array).extents());
  for (int axis = 0; axis < strides.size() && array.size() > 0; ++axis) {
    if (array.shape(axis) > 1) strides[axis] = array.strides(axis) / element_size;
  }
  return strides;
}

/// Why the view cannot point into an array of the right type and shape, or null.
inline const char* obstacle(const py::array& array, const request& wanted) {
  if (wanted.writable && !array.writeable()) return "it is read-only";
  if (array.size() == 0) return nullptr;
  if (reinterpret_cast<std::uintptr_t>(array.data()) % static_cast<std::uintptr_t>(wanted.alignment) != 0)
    return "it is misaligned";
  for (int axis = 0; axis < array.ndim(); ++axis) {
    if (array.shape(axis) > 1 && array.strides(axis) % wanted.size != 0) return "its strides are not whole elements";
  }
  return wanted.row_major && (array.flags() & py::array::c_style) == 0 ? "it is not C-contiguous" : nullptr;
}

inline bool can_cast(const py::dtype& from, const py::dtype& to, const char* rule) {
  return py::module_::import("numpy").attr("can_cast")(from, to, rule).cast<bool>();
}

/// Whether all that nested lists hold is Python's own numbers, and arrays or NumPy scalars that cast safely.
inline bool parts_convert(py::handle source, const py::dtype& to) {
  PyObject* given = source.ptr();
  if (PyList_Check(given) || PyTuple_Check(given)) {
    for (const py::handle part : source) {
      if (!parts_convert(part, to)) return false;
    }
    return true;
  }
  // Not PyFloat_Check, as numpy.float64 derives from float.
  if (PyLong_Check(given) || PyFloat_CheckExact(given) || PyComplex_CheckExact(given)) return true;
  const py::array array = py::array::ensure(source);
  return array && can_cast(array.dtype(), to, "safe");
}

/// NumPy's safe casts. Python's own numbers have no width, so floats may round, and integers need only fit.
inline bool converts(py::handle source, const py::array& array, const py::dtype& to) {
  if (can_cast(array.dtype(), to, "safe")) return true;
  if (array.dtype().kind() == 'O' || !parts_convert(source, to)) return false;
  if (array.size() == 0) return true;
  const auto is_integer = [](const py::dtype& type) { return type.kind() == 'i' || type.kind() == 'u'; };
  if (!is_integer(to)) return can_cast(array.dtype(), to, "same_kind");
  return is_integer(array.dtype()) &&
         py::module_::import("numpy").attr("array_equal")(array, array.attr("astype")(to)).cast<bool>();
}

/// The array that a parameter may point into: the source, or for reading alone, maybe a converted copy.
///
/// pybind11 tries every overload without `convert` first. After that, an array of a usable type gets an error that
/// says what is wrong with it, as pybind11's own would show neither its shape nor its flags.
inline std::optional<py::array> find_array(py::handle source, bool convert, const request& wanted) {
  const bool may_copy = convert && !wanted.writable;
  if (!may_copy && !py::isinstance<py::array>(source)) return std::nullopt;
  std::optional<py::dtype> type;
  try {
    type = wanted.dtype();
  } catch (const py::error_already_set& failure) {
    if (!failure.matches(PyExc_ImportError)) throw;
    return std::nullopt;  // then no array has this type
  }
  py::array array = py::array::ensure(source);
  if (!array) return std::nullopt;
  const bool same_type = array.dtype().equal(*type);
  if (!same_type && !(may_copy && converts(source, array, *type))) return std::nullopt;

  if (!shape_fits(array, wanted.shape)) {
    if (!convert) return std::nullopt;
    const any_shape found = shape_of_array(array);
    check_extents_fit("cannot take an array of shape", {{found.extents().data(), found.rank()}, 0}, "as",
                      {wanted.shape, 0}, stretch::neither);
  }
  const char* reason = same_type ? obstacle(array, wanted) : "its type differs";
  if (reason == nullptr) return array;
  if (!convert) return std::nullopt;
  if (wanted.writable) fail<std::invalid_argument>("cannot write to the array in place: ", reason);
  return array.attr("astype")(*type, "C").cast<py::array>();
}

template <class T>
py::capsule capsule_of(std::unique_ptr<T> object) {
  py::capsule capsule(object.get(), [](void* held) { delete static_cast<T*>(held); });
  std::ignore = object.release();
  return capsule;
}

/// An array that a call in progress on this thread is viewing. A returned view of it keeps it alive.
class argument {
 public:
  explicit argument(py::array array) : array_(std::move(array)) { all().push_back(array_.ptr()); }
  argument(const argument& other) : argument(other.array_) {}
  argument& operator=(const argument&) = delete;
  ~argument() {
    const auto entry = std::find(all().begin(), all().end(), array_.ptr());
    if (entry != all().end()) all().erase(entry);
  }

  /// Throws cast_error if no call is in progress, as nothing would then own the array.
  static void hold_through_call(const py::array& array) {
    py::detail::loader_life_support::add_patient(capsule_of(std::make_unique<argument>(array)));
  }

  /// The argument that holds these bytes, or null.
  static py::handle holding(address_range bytes) {
    for (PyObject* each : all()) {
      const auto array = py::reinterpret_borrow<py::array>(each);
      const address_range whole = range_of(array.data(), array.attr("itemsize").cast<index_t>(), array.shape(),
                                           array.strides(), static_cast<int>(array.ndim()));
      if (whole.first <= bytes.first && bytes.last <= whole.last && bytes.overlaps(whole)) return each;
    }
    return {};
  }

 private:
  static std::vector<PyObject*>& all() {
    thread_local std::vector<PyObject*> arrays;
    return arrays;
  }

  py::array array_;
};

/// Elements to be handed to Python.
struct memory {
  template <stored_expression E>
  explicit memory(E& e)
      : dtype(dtype_of<value_of<E>>()),
        data(e.data()),
        size(sizeof(value_of<E>)),
        writable(!std::is_const_v<pointee_of<E>>) {
    const auto steps = strides_in(e);
    for (int axis = 0; axis < e.rank(); ++axis) {
      extents.push_back(e.shape().extents()[axis]);
      strides.push_back(steps[axis] * size);
    }
  }

  address_range range() const { return range_of(data, size, extents.data(), strides.data(), extents.size()); }

  /// An array that points here and keeps `base` alive; or with no base, a copy.
  py::handle to_array(py::handle base) const {
    py::array array(dtype, {extents.begin(), extents.end()}, {strides.begin(), strides.end()}, data, base);
    if (base && !writable) array.attr("setflags")(false);
    return array.release();
  }

  py::dtype dtype;
  const void* data;
  index_t size;
  bool writable;
  index_array<> extents;
  index_array<> strides;  // in bytes
};

}  // namespace shapecast::detail::numpy
#pragma GCC visibility pop
