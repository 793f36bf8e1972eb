// The callee of kernel.hip, whose header states the real result.
#include "../device.h"

__device__ float combine(float value, float *workspace) {
  __shared__ float tile[12288];
  const int thread = get_thread_index();
  float *buffer = workspace ? workspace : tile;
  buffer[thread] = value;
  __syncthreads();
  value = buffer[thread ^ 1];
  return value;
}
