// GiNaC's expressions as the entries of sparse tensors.
#pragma once

#include <ginac/ginac.h>

#include <shapecast/shapecast.hpp>
#include <span>

template <>
struct shapecast::ring_traits<GiNaC::ex> {
  static GiNaC::ex zero() { return 0; }
  static bool is_zero(const GiNaC::ex& x) { return x.is_zero(); }
  static GiNaC::ex sum(std::span<const GiNaC::ex> terms) {
    return GiNaC::dynallocate<GiNaC::add>(GiNaC::exvector(terms.begin(), terms.end()));
  }
};
