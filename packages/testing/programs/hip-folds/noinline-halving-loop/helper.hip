// The callee of kernel.hip, whose header states the real result.
#include "../device.h"

__device__ __noinline__ float combine(float value, const float *bias, unsigned width) {
  __shared__ float tile[12288];
  const int thread = get_thread_index();
  for (unsigned stride = width / 2; stride > 0; stride >>= 1) {
    if (stride >= 64) {
      tile[thread] = value;
      __syncthreads();
      value += tile[thread ^ 1];
    } else {
      value += bias[stride];
    }
  }
  return value;
}
