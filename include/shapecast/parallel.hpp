// Everything in shapecast.hpp, and forms of it that use threads. Build with -fopenmp, or supply a pool.
#pragma once

#include "shapecast/shapecast.hpp"

#include "shapecast/parallel/calls.hpp"
