// The reference implementation of mdspan.
#include <shapecast/interop/kokkos_mdspan.hpp>

#include "mdspan_checks.hpp"
#include "support/catch.hpp"

TEST_CASE("the reference mdspan goes both ways") {
  namespace md = sc::detail::kokkos;
  const auto failures = checks::check_mdspan<md::mdspan, md::extents, md::layout_left, md::layout_stride>(
      [](const auto& e) { return sc::as_kokkos_mdspan(e); });
  CHECK(failures == std::vector<std::string>{});
}
