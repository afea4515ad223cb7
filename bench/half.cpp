// bias_relu on data too big for the cache, as float and as bfloat16.
#include <shapecast/shapecast.hpp>

#include <algorithm>

#include "shapecast_rows.hpp"

namespace {

using namespace bench;

template <class T>
void by_loop(T* __restrict out, const T* __restrict x, const T* __restrict b) {
  for (int row = 0; row < large_rows; ++row) {
    for (int k = 0; k < 256; ++k) *out++ = std::max(*x++ + b[k], 0.f);
  }
}

template <bool Static, class T>
void ours(T* out, const T* x, const T* b) {
  using at = shapecast_rows<Static>;
  at::template of<large_rows, 256>(out) = sc::relu(at::template of<large_rows, 256>(x) + at::template of<256>(b));
}

const bool entered = [] {
  enter("loop", {{"bias_relu_large", by_loop<float>}, {"bias_relu_bfloat16", by_loop<sc::bfloat16>}});
  enter("static", {{"bias_relu_large", ours<true, float>}, {"bias_relu_bfloat16", ours<true, sc::bfloat16>}});
  return enter("any_shape",
               {{"bias_relu_large", ours<false, float>}, {"bias_relu_bfloat16", ours<false, sc::bfloat16>}});
}();

}  // namespace
