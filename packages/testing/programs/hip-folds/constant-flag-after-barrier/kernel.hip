// The kernel and its callee test one __constant__ flag, with a barrier in between. LLVM reuses the first load and
// removes the tile.
// Real result (LLVM 22, full LTO at -O3, gfx90a): the link succeeds, and transform has 32768 bytes of LDS.
#include "../device.h"

extern __constant__ int debug_level;
__device__ float combine(float value);

extern "C" __global__ void transform(float *data, int count) {
  __shared__ float input[8192];
  const int thread = get_thread_index();
  input[thread] = data[thread];
  __syncthreads();
  float value = input[thread ^ 2];
  if (debug_level > 2) return;
  data[5] = value;
  __syncthreads();
  value = combine(value);
  data[thread] = value;
}
