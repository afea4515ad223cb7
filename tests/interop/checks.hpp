// For checks that run both under Catch2 and in cxx23.cpp, which has no Catch2.
#pragma once

#include <shapecast/core.hpp>

#include <string>
#include <type_traits>
#include <vector>

namespace sc = shapecast;

namespace checks {

/// Whether a call with the result type Result is refused, for the reason Why.
template <class Result, class Why>
inline constexpr bool refused = std::is_same_v<Result, sc::error<Why>>;

/// Arguments for calls within `decltype`.
template <class T>
T&& temporary();
template <class T>
T& named();

struct report {
  void expect(bool holds, int line = __builtin_LINE()) {
    if (!holds) failures.push_back(std::string("line ").append(std::to_string(line)));
  }
  void expect_text(const std::string& found, const char* wanted) {
    if (found != wanted) failures.push_back(found + " is not " + wanted);
  }
  template <class Error, class F>
  void expect_error(F f, const char* fragment, int line = __builtin_LINE()) {
    try {
      f();
      expect(false, line);
    } catch (const Error& error) {
      expect(std::string(error.what()).find(fragment) != std::string::npos, line);
    }
  }

  std::vector<std::string> failures;
};

}  // namespace checks
