// Some rows with sc::par, on two threads.
#include <omp.h>

#include <shapecast/parallel.hpp>

#include "shapecast_rows.hpp"

namespace {

using namespace bench;
using rows = shapecast_rows<true>;

template <sc::index_t... N, class T>
auto of(T* data) {
  return rows::of<N...>(data);
}

void bias_relu(output out, input x, input b) {
  sc::assign(sc::par, of<32, 128, 256>(out), sc::relu(of<32, 128, 256>(x) + of<256>(b)));
}

void column(output out, input x, input a, input b) {
  sc::assign(sc::par, of<256, 256>(out), of<256, 256>(x) * of<256, 1>(a) + of<256>(b));
}

void gelu(output out, input x, input b) { sc::assign(sc::par, of<32, 128, 256>(out), rows::gelu_of(x, b)); }

void softmax(output out, input s, input slope) {
  sc::assign(sc::par, of<8, 8, 128, 128>(out), sc::softmax<-1>(rows::masked_scores(s, slope)));
}

void bias_grad(output out, input g) { sc::assign(sc::par, of<256>(out), sc::sum<0, 1>(of<32, 128, 256>(g))); }

void pairwise(double* out, const double* a, const double* b) {
  sc::assign(sc::par, of<1000, 1000>(out), sc::sum<-1>(sc::square(of<1000, 1, 128>(a) - of<1, 1000, 128>(b))));
}

void dense(output out, input x, input w, input b) {
  sc::assign(sc::par, of<32, 256>(out), sc::relu(sc::matmul(of<32, 784>(x), of<784, 256>(w)) + of<256>(b)));
}

void scores(output out, input q, input k) {
  sc::assign(sc::par, of<8, 8, 128, 128>(out),
             sc::matmul(of<8, 8, 128, 64>(q), sc::swapaxes<-1, -2>(of<8, 8, 128, 64>(k))));
}

void square_product(output out, input a, input b) {
  sc::assign(sc::par, of<1024, 1024>(out), sc::matmul(of<1024, 1024>(a), of<1024, 1024>(b)));
}

const bool entered = [] {
  omp_set_num_threads(2);
  return enter("two threads", {{"bias_relu", bias_relu},
                               {"column", column},
                               {"gelu", gelu},
                               {"softmax", softmax},
                               {"bias_grad", bias_grad},
                               {"pairwise", pairwise},
                               {"dense", dense},
                               {"scores", scores},
                               {"matmul_1024", square_product}});
}();

}  // namespace
