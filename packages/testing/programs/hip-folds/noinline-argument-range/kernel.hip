// A noinline function uses LDS above 4096 elements, and the caller passes 4 times the workgroup size, whose load has
// !range. LLVM removes the tile.
// Real result (LLVM 22, full LTO at -O3, gfx90a): the link succeeds, and transform has 32768 bytes of LDS.
#include "../device.h"

__device__ __noinline__ float combine(float value, int size);

extern "C" __global__ void transform(float *data, int count) {
  __shared__ float input[8192];
  const int thread = get_thread_index();
  input[thread] = data[thread];
  __syncthreads();
  float value = input[thread ^ 2];
  value = combine(value, get_block_size() * 4);
  data[thread] = value;
}
