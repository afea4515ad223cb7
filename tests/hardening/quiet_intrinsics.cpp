// Only compiled. g++ 12 warns of uninitialised values inside some AVX-512 intrinsics, and users would see that.
#include <shapecast/shapecast.hpp>

namespace sc = shapecast;

template <class T>
using vector = sc::tensor<T, sc::shape<sc::dyn>>;

void widen(sc::strided_view<double> out, const vector<float>& x, const vector<int>& n) {
  sc::assign(out, sc::exp(sc::astype<double>(x) + sc::astype<double>(n)));
}

void extend(sc::strided_view<float> out, const vector<unsigned char>& bytes, const vector<short>& words) {
  sc::assign(out, sc::exp(sc::astype<float>(bytes) + sc::astype<float>(words)));
}

void spread(sc::strided_view<float> out, const vector<float>& x) { sc::assign(out, x + 1); }
