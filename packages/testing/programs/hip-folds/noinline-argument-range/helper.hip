// The callee of kernel.hip, whose header states the real result.
#include "../device.h"

__device__ __noinline__ float combine(float value, int size) {
  __shared__ float tile[12288];
  const int thread = get_thread_index();
  if (size > 4096) {
    tile[thread] = value;
    __syncthreads();
    value += tile[thread ^ 1];
  }
  return value;
}
