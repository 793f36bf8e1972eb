// Reductions over a block, each with an array of its own in LDS.
#include "device.h"

template <class Combine> __device__ float reduce(float *tree, float value, Combine combine) {
  tree[lane()] = value;
  for (int half = kBlock / 2; half > 0; half /= 2) {
    __syncthreads();
    if (lane() < half) tree[lane()] = combine(tree[lane()], tree[lane() + half]);
  }
  __syncthreads();
  return tree[0];
}

__device__ __noinline__ float block_sum(float value) {
  __shared__ float sums[kBlock];
  return reduce(sums, value, [](float left, float right) { return left + right; });
}

__device__ __noinline__ float block_max(float value) {
  __shared__ float maxima[kBlock];
  return reduce(maxima, value, [](float left, float right) { return left > right ? left : right; });
}
