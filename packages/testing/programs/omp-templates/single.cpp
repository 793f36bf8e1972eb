#include "linear.hpp"

template void gemv(const float *, const float *, float *, int, int);
template void gemm<float, 16>(const float *, const float *, float *, int);

void advance(Vec<float, 3> *position, const Vec<float, 3> *velocity, int n) {
  for_each(n, [=](int i) { position[i] += velocity[i]; });
}

float energy(const Vec<float, 3> *velocity, int n) {
  return sum_of<float>(n, [=](int i) { return velocity[i].length2(); });
}
