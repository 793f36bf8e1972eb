// A noinline tree reduction uses LDS only for strides of 64 or more, and its width is at most 63. IPSCCP records
// that range, with which later passes remove the tile.
// Real result (LLVM 22, full LTO at -O3, gfx90a): the link succeeds, and transform has 32768 bytes of LDS.
#include "../device.h"

__device__ float combine(float value, const float *bias, unsigned width);

extern "C" __global__ void transform(float *data, int count) {
  __shared__ float input[8192];
  const int thread = get_thread_index();
  input[thread] = data[thread];
  __syncthreads();
  float value = input[thread ^ 2];
  value = combine(value, data, count & 63);
  data[thread] = value;
}
