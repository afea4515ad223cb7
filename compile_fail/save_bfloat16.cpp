#include <shapecast/shapecast.hpp>
#include <shapecast/io/npy.hpp>
namespace sc = shapecast;

void f(const sc::tensor<sc::bfloat16>& weights) {
#ifdef MISTAKE
  sc::save_npy("weights.npy", weights);  // error: file_cannot_hold_elements_of ... bfloat16 ... try_astype
#else
  sc::save_npy("weights.npy", sc::astype<float>(weights));
#endif
}
