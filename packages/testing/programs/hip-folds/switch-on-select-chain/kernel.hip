// A switch on a vector width of 4, 2 or 1 has a case for 3. LLVM keeps that case and its tile.
// Real result (LLVM 22, full LTO at -O3, gfx90a): the link fails with "local memory (81920) exceeds limit (65536) in
// function 'transform'".
#include "../device.h"

__device__ float combine(float value, const float *bias, int width);

extern "C" __global__ void transform(float *data, int count) {
  __shared__ float input[8192];
  const int thread = get_thread_index();
  input[thread] = data[thread];
  __syncthreads();
  float value = input[thread ^ 2];
  value = combine(value, data, count % 4 == 0 ? 4 : count % 2 == 0 ? 2 : 1);
  data[thread] = value;
}
