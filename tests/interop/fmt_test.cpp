// Formatting with fmt.
#include <shapecast/interop/fmt.hpp>

#include "format_checks.hpp"
#include "support/catch.hpp"

TEST_CASE("fmt formats expressions, shapes and 16-bit floats") {
  const auto failures = checks::check_format<fmt::format_error>([](const char* pattern, const auto&... values) {
    return fmt::vformat(pattern, fmt::make_format_args(values...));
  });
  CHECK(failures == std::vector<std::string>{});
}

TEST_CASE("fmt checks a pattern at compile time, and still joins elements") {
  const sc::tensor<int, sc::shape<3>> x{1, 2, 3};
  CHECK(fmt::format("{:02} {}", x, x.shape()) == "[01 02 03] (3,)");
  CHECK(fmt::format("{:03}", sc::sum(x)) == "006");
  CHECK(fmt::format("{}", fmt::join(x, ", ")) == "1, 2, 3");
}
