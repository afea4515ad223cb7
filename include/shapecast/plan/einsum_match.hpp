// Matches einsum's subscripts with the operands' axes: numbers the indices, and finds the extent and name of each.
#pragma once

#include "shapecast/expr/einsum.hpp"
#include "shapecast/plan/einsum_parse.hpp"
#include "shapecast/shape/broadcast.hpp"

namespace shapecast::detail {

/// At compile time, an extent may be `dyn`.
struct einsum_operand : outline {
  axis_set rigid = 0;  // see rigid_axes
};

struct axis_place {
  int operand = 0;
  int axis = 0;
};

struct einsum_match : einsum_indices {
  enum { fine, rank, no_ellipsis, sizes, names, too_many_indices, too_many_axes, overflow } fault = fine;
  axis_place here;    // where the fault shows
  axis_place before;  // the axis that it disagrees with
  char culprit = '.';

  int name[max_indices] = {};
  einsum_axes result;
};

/// Also fills in `axes`, one for each operand. The ellipsis's indices come first, and then letters as they appear.
constexpr einsum_match match_subscripts(const einsum_term* terms, const einsum_term& result,
                                        const einsum_operand* operands, int count, einsum_axes* axes) {
  einsum_match out;
  const auto stop = [&](auto fault) {
    out.fault = fault;
    return out;
  };
  int dots = 0;
  for (int k = 0; k < count; ++k) {
    const int spare = operands[k].rank - terms[k].count;
    out.here.operand = k;
    if (spare < 0 || (spare > 0 && !terms[k].has_ellipsis())) return stop(einsum_match::rank);
    if (spare > 0 && !result.has_ellipsis()) return stop(einsum_match::no_ellipsis);
    dots = spare > dots ? spare : dots;
  }
  if (dots + result.count > max_rank) return stop(einsum_match::too_many_axes);

  const auto index_of = [&](char letter) {
    int index = letter == '.' ? out.count : 0;
    while (index < out.count && out.letter[index] != letter) ++index;
    if (index == out.count && index < max_indices) {
      out.letter[out.count++] = letter;
      out.extent[index] = 1;
      out.name[index] = no_name;
    }
    return index;
  };
  const auto number = [&](const einsum_term& term, int spare, einsum_axes& numbered) {
    for (int i = 0; i <= term.count; ++i) {
      for (int dot = dots - spare; i == term.ellipsis && dot < dots; ++dot) numbered.add(dot);
      if (i < term.count) numbered.add(index_of(term.letter[i]));
    }
  };
  for (int dot = 0; dot < dots; ++dot) index_of('.');

  axis_place sized_at[max_indices] = {};
  axis_place named_at[max_indices] = {};
  axis_set rigid = 0;
  for (int k = 0; k < count; ++k) {
    const einsum_operand& own = operands[k];
    number(terms[k], own.rank - terms[k].count, axes[k]);
    for (int axis = 0; axis < own.rank; ++axis) {
      const int index = axes[k][axis];
      if (index == max_indices) return stop(einsum_match::too_many_indices);
      out.here = {k, axis};
      out.culprit = out.letter[index];
      // A diagonal does not stretch, and has no name.
      int name = own.name[axis];
      for (int other = 0; other < own.rank; ++other) {
        if (other == axis || axes[k][other] != index) continue;
        name = no_name;
        out.before = {k, other};
        if (other < axis && broadcast_extent(own.extent[other], own.extent[axis], true, true) == conflict)
          return stop(einsum_match::sizes);
      }
      if (name != no_name) {
        out.before = named_at[index];
        if (out.name[index] != no_name && out.name[index] != name) return stop(einsum_match::names);
        out.name[index] = name;
        named_at[index] = out.here;
      }
      const bool is_rigid = contains(own.rigid, own.rank - axis);
      const index_t extent = broadcast_extent(out.extent[index], own.extent[axis], contains(rigid, index), is_rigid);
      out.before = sized_at[index];
      if (extent == conflict) return stop(einsum_match::sizes);
      if (extent != out.extent[index] || is_rigid) sized_at[index] = out.here;
      if (is_rigid) rigid |= only(index);
      out.extent[index] = extent;
    }
  }
  number(result, dots, out.result);
  return out.size_fits(out.result) ? out : stop(einsum_match::overflow);
}

}  // namespace shapecast::detail
