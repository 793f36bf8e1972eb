// One function for each cause of a slow link, among small kernels. The time model is tested on it, and not fitted to it.
#include "device.h"

#define KERNEL extern "C" __global__ __attribute__((amdgpu_flat_work_group_size(1, 256))) void

template <int N> NOINLINE void invert(double *matrix) {
  double a[N][N];
  __builtin_memcpy(a, matrix, sizeof a);
  UNROLL for (int k = 0; k < N; ++k) {
    const double scale = 1 / a[k][k];
    a[k][k] = 1;
    UNROLL for (int j = 0; j < N; ++j) a[k][j] *= scale;
    UNROLL for (int i = 0; i < N; ++i) {
      if (i == k) continue;
      const double factor = a[i][k];
      a[i][k] = 0;
      UNROLL for (int j = 0; j < N; ++j) a[i][j] -= factor * a[k][j];
    }
  }
  __builtin_memcpy(matrix, a, sizeof a);
}
KERNEL precondition(double *blocks) { invert<16>(blocks + item() * 256); }

KERNEL react(float *amounts, const float *rates) {
  float *own = amounts + item() * 97;
  UNROLL for (int step = 0; step < 600; ++step) {
    const float flow = rates[step] * own[step * 5 % 97] * own[step * 11 % 97];
    own[step * 5 % 97] -= flow, own[step * 17 % 97] += flow;
  }
}

KERNEL nearest(const int *candidates, int *result, int rounds) {
  using Row = int __attribute__((ext_vector_type(32)));
  Row best = *reinterpret_cast<const Row *>(result);
  for (int round = 0; round < rounds; ++round) UNROLL for (int pass = 0; pass < 4; ++pass) UNROLL for (int i = 0; i < 32; ++i)
    if (best[i] & lane() + pass) best[i] = from_lane(candidates[best[i]], round);
  *reinterpret_cast<Row *>(result + item() * 32) = best;
}

template <int Order> __global__ void smooth(const float *from, float *to, int width) {
  float sum = 0;
  UNROLL for (int i = 0; i < 6 * Order; ++i) if (item() + i < width) sum += from[item() + i] / (from[i] + Order);
  to[item()] = sum;
}
#define SMOOTH(Order) template __global__ void smooth<Order>(const float *, float *, int);
SMOOTH(2) SMOOTH(4) SMOOTH(6) SMOOTH(8) SMOOTH(10) SMOOTH(12) SMOOTH(14) SMOOTH(16)

extern "C" __device__ float wall(float value) { return -value; }
extern "C" __device__ float outlet(float value) { return value / 2; }
__device__ float (*boundaries[])(float) = {wall, outlet};
KERNEL bound_x(float *values, int kind) { values[item()] = boundaries[kind](values[item()]); }
KERNEL bound_y(float *values, int kind) { values[item() * 64] = boundaries[kind](values[item()]); }
