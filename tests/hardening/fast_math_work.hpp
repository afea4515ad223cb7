#pragma once

#include <cstdint>
#include <vector>

template <class T>
struct fast_function {
  const char* name;
  std::vector<T> (*run)(const std::vector<T>&);
  long double (*exact)(long double);
  double low, high;
  double epsilons;  // the greatest relative error
};

template <class T>
std::vector<fast_function<T>> fast_functions();

std::vector<std::int16_t> fast_floor_divide(const std::vector<std::int16_t>& a, const std::vector<std::int16_t>& b);
float fast_max(const std::vector<float>& x);
std::vector<float> fast_masked_softmax(const std::vector<float>& x);
