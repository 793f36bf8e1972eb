// The callee of kernel.hip, whose header states the real result.
#include "../device.h"

__device__ float combine(float value, int count) {
  __shared__ float tile[12288];
  const int thread = get_thread_index();
  __builtin_memset(tile, 0, count * sizeof(float));
  value += tile[1];
  return value;
}
