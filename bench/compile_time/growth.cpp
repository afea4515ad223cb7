// One expression of OPERANDS operands, each of rank RANK with extents EXTENT and 1 in a pattern of its own.
#include <shapecast/core.hpp>

#include <utility>

#ifndef OPERANDS
#define OPERANDS 12
#define RANK 2
#define EXTENT 4
#endif

namespace sc = shapecast;

template <int Pattern, int... Axis>
auto tensor_for(std::integer_sequence<int, Axis...>)
    -> sc::tensor<float, sc::shape<((Pattern >> Axis & 1) != 0 ? 1 : EXTENT)...>>;

template <int Pattern>
using operand = decltype(tensor_for<Pattern>(std::make_integer_sequence<int, RANK>{}));

template <int Pattern>
const operand<Pattern>& given(int number);

template <int... K>
void add_all(operand<0>& out, std::integer_sequence<int, K...> /*numbers*/) {
  out = (... + given<K * 37 % (1 << RANK)>(K));
}

void run(operand<0>& out) { add_all(out, std::make_integer_sequence<int, OPERANDS>{}); }
