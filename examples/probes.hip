// Two tables of callbacks. No kernel of the solver calls `record_history`, yet `advect` pays for its 40 KiB.
#include "device.h"

__device__ float minmod(float slope) { return slope < 0 ? 0 : slope > 1 ? 1 : slope; }
__device__ float van_leer(float slope) { return slope < 0 ? 0 : 2 * slope / (1 + slope); }
__device__ Callback limiters[2] = {minmod, van_leer};

__device__ float record_history(float value) {
  __shared__ float history[40][kBlock];
  history[int(value) % 40][lane()] = value;
  __syncthreads();
  return history[lane() % 40][0];
}
__device__ Callback debug_probe = record_history;
