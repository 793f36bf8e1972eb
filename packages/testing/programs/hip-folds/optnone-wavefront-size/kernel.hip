// An optnone function that is passed a constant tests llvm.amdgcn.wavefrontsize. LLVM leaves that call unfolded, so
// the tile stays.
// Real result (LLVM 22, full LTO at -O3, gfx90a): the link fails with "local memory (81920) exceeds limit (65536) in
// function 'transform'".
#include "../device.h"

__device__ float combine(float value, int scale);

extern "C" __global__ void transform(float *data, int count) {
  __shared__ float input[8192];
  const int thread = get_thread_index();
  input[thread] = data[thread];
  __syncthreads();
  float value = input[thread ^ 2];
  value = combine(value, 2);
  data[thread] = value;
}
