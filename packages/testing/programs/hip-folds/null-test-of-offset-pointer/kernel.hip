// A function falls back to LDS when workspace is null, and the caller passes an inbounds address with a non-zero
// offset. LLVM removes the tile.
// Real result (LLVM 22, full LTO at -O3, gfx90a): the link succeeds, and transform has 32768 bytes of LDS.
#include "../device.h"

__device__ float combine(float value, float *workspace);

extern "C" __global__ void transform(float *data, int count) {
  __shared__ float input[8192];
  const int thread = get_thread_index();
  input[thread] = data[thread];
  __syncthreads();
  float value = input[thread ^ 2];
  value = combine(value, &data[1024]);
  data[thread] = value;
}
