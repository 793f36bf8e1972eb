// 80 small kernels over 12 families of large noinline helpers: a material model each.
// A split that ignores the families compiles every helper in most partitions.
#include "device.h"

template <int Family, int Stage> NOINLINE float response(const float *table, float strain, float heat) {
  float stress = strain, slope = heat;
  UNROLL for (int term = 0; term < 40 + Family; ++term) {
    const float weight = table[(term * (Family + 3) + Stage) % 97];
    stress += weight * slope / (1.5f + Stage + strain * weight);
    slope = stress > term ? slope * weight : __builtin_sqrtf(slope + Family + term);
  }
  return stress + slope;
}

template <int Family> NOINLINE float material(const float *table, float strain, float heat) {
  const float elastic = response<Family, 0>(table, strain, heat);
  const float plastic = response<Family, 1>(table, elastic, heat);
  return response<Family, 2>(table, plastic, elastic);
}

template <int Index> __global__ void update(const float *table, float *cells) {
  __shared__ float tile[256 + Index];
  tile[lane()] = cells[item()];
  barrier();
  cells[item()] = material<Index % 12>(table, tile[lane() + Index], tile[lane() ^ 1] * (Index + 2));
}

#define ONE(index) template __global__ void update<index>(const float *, float *);
#define FOUR(index) ONE(index) ONE(index + 1) ONE(index + 2) ONE(index + 3)
#define TWENTY(index) FOUR(index) FOUR(index + 4) FOUR(index + 8) FOUR(index + 12) FOUR(index + 16)
TWENTY(0) TWENTY(20) TWENTY(40) TWENTY(60)
