// A load follows a memset whose length becomes constant in the link. LLVM forwards the zero and removes the tile.
// Real result (LLVM 22, full LTO at -O3, gfx90a): the link succeeds, and transform has 32768 bytes of LDS.
#include "../device.h"

__device__ float combine(float value, int count);

extern "C" __global__ void transform(float *data, int count) {
  __shared__ float input[8192];
  const int thread = get_thread_index();
  input[thread] = data[thread];
  __syncthreads();
  float value = input[thread ^ 2];
  value = combine(value, 16);
  data[thread] = value;
}
