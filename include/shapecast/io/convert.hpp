// Converts numbers whose type is known only at run time.
//
// They pass, unchanged, through the widest type of their kind. That takes one loop for each type in a file and four
// for each type asked for, where converting directly would take one for every pair.
#pragma once

#include "shapecast/cpu/kernel/copy.hpp"
#include "shapecast/expr/map.hpp"
#include "shapecast/io/dtype.hpp"

namespace shapecast::detail::io {

/// Each is int64, uint64, float64 or clongdouble, as `wide` says.
using store_function = void(dtype wide, const void* values, std::byte* to, index_t count);
using widest_number = std::complex<long double>;

/// As `astype` converts.
template <class To, class From>
To convert_number(const From& x) {
  if constexpr (std::is_same_v<To, bool>) {
    return x != From{};
  } else if constexpr (complex_number<To>) {
    if constexpr (complex_number<From>) {
      return {static_cast<real_t<To>>(x.real()), static_cast<real_t<To>>(x.imag())};
    } else {
      return static_cast<real_t<To>>(x);
    }
  } else if constexpr (complex_number<From>) {
    return convert_number<To>(x.real());
  } else if constexpr (integer<To> && std::is_floating_point_v<From>) {
    return cast_op<To>::apply(x);
  } else {
    return static_cast<To>(x);
  }
}

template <class To, class From>
void convert_run(const void* from, void* to, index_t count) {
  for (index_t i = 0; i < count; ++i)
    write_value(static_cast<To*>(to) + i, convert_number<To>(read_value(static_cast<const From*>(from) + i)));
}

template <class T>
void store_as(dtype wide, const void* values, std::byte* to, index_t count) {
  if (wide == dtype::int64) return convert_run<T, std::int64_t>(values, to, count);
  if (wide == dtype::uint64) return convert_run<T, std::uint64_t>(values, to, count);
  if (wide == dtype::float64) return convert_run<T, double>(values, to, count);
  convert_run<T, widest_number>(values, to, count);
}

/// Returns the type that it wrote.
SHAPECAST_NOINLINE inline dtype widen_numbers(dtype type, const std::byte* from, void* to, index_t count) {
  using i64 = std::int64_t;
  // clang-format off
  switch (type) {
    case dtype::boolean:
      for (index_t i = 0; i < count; ++i) write_value(static_cast<i64*>(to) + i, from[i] != std::byte{0});
      return dtype::int64;
    case dtype::uint8:       convert_run<i64, std::uint8_t>(from, to, count);                   return dtype::int64;
    case dtype::uint16:      convert_run<i64, std::uint16_t>(from, to, count);                  return dtype::int64;
    case dtype::uint32:      convert_run<i64, std::uint32_t>(from, to, count);                  return dtype::int64;
    case dtype::int8:        convert_run<i64, std::int8_t>(from, to, count);                    return dtype::int64;
    case dtype::int16:       convert_run<i64, std::int16_t>(from, to, count);                   return dtype::int64;
    case dtype::int32:       convert_run<i64, std::int32_t>(from, to, count);                   return dtype::int64;
    case dtype::float16:     convert_run<double, shapecast::float16>(from, to, count);          return dtype::float64;
    case dtype::bfloat16:    convert_run<double, shapecast::bfloat16>(from, to, count);         return dtype::float64;
    case dtype::float32:     convert_run<double, float>(from, to, count);                       return dtype::float64;
    case dtype::longdouble:  convert_run<widest_number, long double>(from, to, count);          return dtype::clongdouble;
    case dtype::complex64:   convert_run<widest_number, std::complex<float>>(from, to, count);  return dtype::clongdouble;
    case dtype::complex128:  convert_run<widest_number, std::complex<double>>(from, to, count); return dtype::clongdouble;
    default:
      __builtin_memcpy(to, from, static_cast<std::size_t>(count * facts_of(type).size));
      return type;
  }
  // clang-format on
}

inline void convert_numbers(dtype type, const std::byte* from, store_function* store, index_t target_size,
                            std::byte* to, index_t count) {
  constexpr index_t run = 512;
  alignas(widest_number) std::byte wide[run * sizeof(widest_number)];
  for (index_t done = 0; done < count; done += run) {
    const index_t now = smaller(run, count - done);
    store(widen_numbers(type, from + done * facts_of(type).size, wide, now), wide, to + done * target_size, now);
  }
}

}  // namespace shapecast::detail::io
