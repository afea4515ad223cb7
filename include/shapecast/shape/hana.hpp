// Makes a dims list a Hana Foldable and Iterable, whose elements are values of its axis types.
#pragma once

#include <boost/hana/basic_tuple.hpp>
#include <utility>

#include "shapecast/shape/dims.hpp"

namespace shapecast::detail {

struct dims_tag {};

template <std::size_t I, class... T>
using nth = std::remove_cvref_t<decltype(boost::hana::at_c<I>(std::declval<boost::hana::basic_tuple<T...>&>()))>;

}  // namespace shapecast::detail

namespace boost::hana {

template <class... Axes>
struct tag_of<shapecast::dims<Axes...>> {
  using type = shapecast::detail::dims_tag;
};

template <>
struct unpack_impl<shapecast::detail::dims_tag> {
  template <class... Axes, class F>
  static constexpr decltype(auto) apply(const shapecast::dims<Axes...>& /*list*/, F&& f) {
    return static_cast<F&&>(f)(Axes{}...);
  }
};

template <>
struct at_impl<shapecast::detail::dims_tag> {
  template <class... Axes, class N>
  static constexpr auto apply(const shapecast::dims<Axes...>& /*list*/, const N& /*position*/) {
    return shapecast::detail::nth<N::value, Axes...>{};
  }
};

template <>
struct drop_front_impl<shapecast::detail::dims_tag> {
  template <class... Axes, class N>
  static constexpr auto apply(const shapecast::dims<Axes...>& list, const N& /*count*/) {
    constexpr std::size_t dropped = N::value < sizeof...(Axes) ? N::value : sizeof...(Axes);
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return shapecast::dims<shapecast::detail::nth<dropped + I, Axes...>...>(
          shapecast::detail::unchecked{}, list.extents().data() + dropped, sizeof...(I));
    }
    (std::make_index_sequence<sizeof...(Axes) - dropped>{});
  }
};

template <>
struct is_empty_impl<shapecast::detail::dims_tag> {
  template <class... Axes>
  static constexpr auto apply(const shapecast::dims<Axes...>& /*list*/) {
    return bool_c<sizeof...(Axes) == 0>;
  }
};

}  // namespace boost::hana
