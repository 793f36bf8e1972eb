#include "library.h"

__device__ int verbosity = 0;
__device__ const bool checks_enabled = false;
__device__ Limiter chosen_limiter = minmod;

template <int Tag> INLINE float reduce_with(float v, Algorithm algorithm, u32 width) {
  if (algorithm == Shuffle || width <= 32) {
    for (u32 step = 1; step < width; step *= 2) v += from_lane(v, lane() ^ step);
    return v;
  }
  if (algorithm == Tree) return block_sum(v, Storage<float[64 + Tag], Tag>::get());
  int &total = Storage<int, Tag>::get();
  if (lane() == 0) total = 0;
  barrier();
  __atomic_fetch_add(&total, int(v), __ATOMIC_RELAXED);
  barrier();
  return total;
}
__device__ float reduce(float v, Algorithm algorithm, u32 width) { return reduce_with<10>(v, algorithm, width); }
NOINLINE float reduce_outlined(float v, Algorithm algorithm, u32 width) { return reduce_with<11>(v, algorithm, width); }

__device__ double scan(double v, bool inclusive, double *total) {
  __shared__ double last;
  double sum = v;
  for (u32 step = 1; step < 64; step *= 2) sum += lane() >= step ? from_lane(sum, lane() - step) : 0;
  if (total) {
    if (lane() == 63) last = sum;
    barrier();
    *total = last;
  }
  return inclusive ? sum : exchange<double, 1, 65>(sum, lane() - 1);
}

template <int Tag> INLINE float stencil_of(const Field &field, u32 x, u32 y) {
  float v = field.data[y * field.size.x + x];
  if (field.periodic && x == 0) v += exchange<float, Tag, 30 + Tag>(v, field.size.x - 1);
  for (int reach = 1; reach <= field.halo; ++reach) v += exchange<float, Tag, 90 + Tag>(v, lane() + reach);
  return field.size.y > 1 ? v + exchange<short, Tag, 50 + Tag>(v, y) : v;
}
__device__ float stencil(const Field &field, u32 x, u32 y) { return stencil_of<2>(field, x, y); }
NOINLINE float stencil_outlined(Field field, u32 x, u32 y) { return stencil_of<3>(field, x, y); }

__device__ void check_finite(float v, const char *what) {
  if (checks_enabled && exchange<char, 4, 64>(*what, 0) && !__builtin_isfinite(v)) __builtin_trap();
}

__device__ void debug_dump(float v, int level) {
  __shared__ float history[48];
  if (level <= verbosity) history[lane() % 48] = v;
}

__device__ float minmod(float a, float b) { return a * b <= 0 ? 0 : __builtin_fminf(a, b); }
__device__ float neighbourly(float a, float b) { return exchange<float, 5, 55>(a, lane() + 1) * b; }
__device__ float flux(float v, Limiter limiter) { return limiter ? limiter(v, v * v) : v; }
NOINLINE float flux_outlined(float v, Limiter limiter) { return limiter(v, 2) + limiter(3, v); }
__device__ float Boundary::apply(float v, int) const { return v; }
__device__ float Mirror::apply(float v, int side) const { return side ? exchange<float, 6, 56>(v, 63 - lane()) : v; }
__device__ float edge(const Boundary &boundary, float v) { return boundary.apply(v, 0); }

__device__ int histogram(u32 key, u32 bins) {
  __shared__ int few[16], many[256];
  int *counts = bins <= 16 ? few : many;
  for (u32 bin = lane(); bin < bins; bin += 64) counts[bin] = 0;
  barrier();
  __atomic_fetch_add(&counts[key % bins], 1, __ATOMIC_RELAXED);
  barrier();
  return counts[lane() % bins];
}

__device__ float iterate(float v, int steps, float tolerance) {
  for (int step = 0; step < steps; ++step) {
    v = v * v + 0.25f;
    if (tolerance > 0 && step % 8 == 7 && exchange<float, 7, 57>(v, 0) < tolerance) break;
  }
  return v;
}

__device__ float multigrid(float v, int level) {
  if (level == 0) return exchange<float, 8, 58>(v, 1);
  return multigrid(v / 2, level - 1) + (level > 2 ? exchange<float, 9, 59>(v, level) : v);
}

NOINLINE int tile_size(int problem) { return problem > 1000 ? 32 : 16; }
NOINLINE bool wants_staging(int width) { return width > 48; }
__device__ float staged_if(float v, bool staged) { return staged ? exchange<float, 12, 62>(v, 3) : v; }

__device__ float transposed(const float *in, u32 rows, u32 columns) {
  __shared__ float tile[8][9];
  if (rows == 1 || columns == 1) return in[lane()];
  tile[lane() / 8][lane() % 8] = in[lane() / 8 * columns + lane() % 8];
  barrier();
  return tile[lane() % 8][lane() / 8];
}

__device__ float *workspace(u32 bytes, float *fallback) {
  __shared__ float arena[300];
  return bytes <= sizeof arena ? arena : fallback;
}
