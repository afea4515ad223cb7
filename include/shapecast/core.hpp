// Tensors, element-wise expressions, views and reductions.
#pragma once

#include "shapecast/core/mistake.hpp"  // first, to keep the include chain in errors short

#include "shapecast/ops/activation.hpp"
#include "shapecast/ops/arithmetic.hpp"
#include "shapecast/ops/compare.hpp"
#include "shapecast/ops/math.hpp"
#include "shapecast/shape.hpp"
#include "shapecast/tensor/print.hpp"
#include "shapecast/tensor/tensor.hpp"
