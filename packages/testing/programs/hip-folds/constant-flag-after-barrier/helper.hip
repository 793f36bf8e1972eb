// The callee of kernel.hip, whose header states the real result.
#include "../device.h"

__constant__ int debug_level;

__device__ float combine(float value) {
  __shared__ float tile[12288];
  const int thread = get_thread_index();
  if (debug_level > 2) {
    tile[thread] = value;
    __syncthreads();
    value += tile[thread ^ 1];
  }
  return value;
}
