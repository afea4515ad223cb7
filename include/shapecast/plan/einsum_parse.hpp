// Reads einsum's subscripts. Both forms use it, so a fault is returned and not thrown.
#pragma once

#include <string_view>

#include "shapecast/core/axis_array.hpp"

namespace shapecast::detail {

/// The subscripts of one operand, or of the result.
struct einsum_term {
  int count = 0;
  int ellipsis = -1;  // how many letters come before it, if there is one
  char letter[max_rank] = {};

  constexpr bool has_ellipsis() const { return ellipsis >= 0; }
};

enum class syntax { fine, letter, dots, ellipses, arrow, repeated, unknown, length };

struct parsed_subscripts {
  syntax fault = syntax::fine;
  int position = 0;  // of the fault
  int inputs = 0;
  einsum_term result;
};

/// Fills in the first `room` inputs, and counts them all.
constexpr parsed_subscripts parse_subscripts(std::string_view text, einsum_term* inputs, int room) {
  parsed_subscripts out;
  einsum_term term;
  int uses[128] = {};
  bool in_result = false;
  const auto close_input = [&] {
    if (out.inputs < room) inputs[out.inputs] = term;
    ++out.inputs;
    term = {};
  };
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto stop = [&](syntax fault) {
      out.fault = fault;
      out.position = static_cast<int>(at);
      return out;
    };
    const char c = text[at];
    if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z')) {
      int& used = uses[static_cast<unsigned char>(c)];
      if (in_result && used <= 0) return stop(used == 0 ? syntax::unknown : syntax::repeated);
      if (term.count == max_rank) return stop(syntax::length);
      used = in_result ? -1 : used + 1;
      term.letter[term.count++] = c;
    } else if (c == '.') {
      if (at + 2 >= text.size() || text[at + 1] != '.' || text[at + 2] != '.') return stop(syntax::dots);
      if (term.has_ellipsis()) return stop(syntax::ellipses);
      term.ellipsis = term.count;
      at += 2;
    } else if (c == ',' && !in_result) {
      close_input();
    } else if (c == '-' && !in_result) {
      if (at + 1 == text.size() || text[at + 1] != '>') return stop(syntax::arrow);
      close_input();
      in_result = true;
      ++at;
    } else if (c != ' ') {
      return stop(syntax::letter);
    }
  }
  if (!in_result) {
    close_input();
    term.ellipsis = 0;
    for (int c = 'A'; c <= 'z'; ++c) {
      if (uses[c] != 1) continue;
      if (term.count == max_rank) return {syntax::length, static_cast<int>(text.find(static_cast<char>(c))), 0, {}};
      term.letter[term.count++] = static_cast<char>(c);
    }
  }
  out.result = term;
  return out;
}

}  // namespace shapecast::detail
