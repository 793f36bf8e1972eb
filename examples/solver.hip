// The kernels of a small solver. Each gets LDS from functions in the other two files.
#include "device.h"

extern __device__ Callback limiters[2];

// Calls through a pointer, so it is charged for every function whose address is taken anywhere.
__global__ void advect(const float *in, float *out, int limiter) {
  __shared__ float tile[16][kBlock];
  for (int row = 0; row < 16; ++row) tile[row][lane()] = in[cell() * 16 + row];
  __syncthreads();
  const float slope = tile[lane() % 16][(lane() + 1) % kBlock] - tile[lane() % 16][lane()];
  out[cell()] = limiters[limiter](slope);
}

__global__ void residual(const float *left, const float *right, float *norm) {
  const float difference = left[cell()] - right[cell()];
  norm[cell() / kBlock] = block_sum(difference * difference);
}

__global__ void normalize(float *values) {
  const float value = values[cell()];
  values[cell()] = (value - block_max(value)) / block_sum(value);
}

__global__ void smooth(const float *in, float *out) {
  extern __shared__ float halo[];
  halo[lane()] = in[cell()];
  __syncthreads();
  out[cell()] = (halo[lane()] + halo[lane() ^ 1]) / 2;
}
