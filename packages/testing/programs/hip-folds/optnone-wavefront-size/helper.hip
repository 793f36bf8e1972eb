// The callee of kernel.hip, whose header states the real result.
#include "../device.h"

__device__ float combine(float value, int scale) {
  __shared__ float tile[12288];
  const int thread = get_thread_index();
  if (__builtin_amdgcn_wavefrontsize() == 32) {
    tile[thread] = value;
    __syncthreads();
    value += tile[thread ^ 1];
  }
  value *= scale;
  return value;
}
