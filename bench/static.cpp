// shapecast with static shapes.
#include "shapecast_rows.hpp"

namespace {

using namespace bench;

struct batch : sc::axis<64> {};
struct token : sc::axis<50> {};
struct feature : sc::axis<128> {};

/// The context row. It has no any_shape form, as any_shape has no names.
void names(output out, input x, input c) {
  const sc::dims<batch, token, feature> shape;
  sc::view(out, shape) =
      sc::view(x, shape) + sc::align_to<batch, token, feature>(sc::view(c, sc::dims<batch, feature>{}));
}

const bool entered = shapecast_rows<true>::enter_as("static") && enter("static", {{"names", names}});

}  // namespace
