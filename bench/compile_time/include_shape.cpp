#include <shapecast/shape.hpp>
