#pragma once

#include <cstdint>
#include <string>
#include <vector>

/// One of fast_math_formulas.inc, by its text.
template <class T>
std::vector<T> fast_formula(const std::string& name, const std::vector<T>& given);

std::vector<std::int16_t> fast_floor_divide(const std::vector<std::int16_t>& a, const std::vector<std::int16_t>& b);
float fast_max(const std::vector<float>& x);
std::vector<float> fast_masked_softmax(const std::vector<float>& x, float fill);
