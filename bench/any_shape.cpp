// shapecast with ranks and extents known only at run time.
#include "shapecast_rows.hpp"

namespace {

const bool entered = bench::shapecast_rows<false>::enter_as("any_shape");

}  // namespace
