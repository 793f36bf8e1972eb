// The callee of kernel.hip, whose header states the real result.
#include "../device.h"

__device__ float combine(float value, const float *bias, int width) {
  __shared__ float tile[12288];
  const int thread = get_thread_index();
  switch (width) {
  case 1: value += bias[1]; break;
  case 2: value += bias[2]; break;
  case 3: {
    tile[thread] = value;
    __syncthreads();
    value += tile[thread ^ 1];
  } break;
  case 4: value *= bias[4];
  }
  return value;
}
