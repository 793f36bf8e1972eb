// A small numerical library in the style of real ones: policies, options, fallbacks and debugging aids.
#pragma once
#include "../hip-memory/library.h"

struct Dim {
  u32 x, y;
};
struct Field {
  float *data;
  Dim size;
  int halo;
  bool periodic;
};
enum Algorithm { Shuffle, Tree, Atomic };
using Limiter = float (*)(float, float);

struct Boundary {
  __device__ virtual float apply(float v, int side) const;
};
struct Mirror final : Boundary {
  __device__ float apply(float v, int side) const override;
};

template <class T, int Tag, int Size> __device__ inline T exchange(T v, u32 partner) {
  __shared__ T slots[Size];
  slots[lane() % Size] = v;
  barrier();
  return slots[partner % Size];
}

extern __device__ int verbosity;
extern __device__ const bool checks_enabled;
extern __device__ Limiter chosen_limiter;

__device__ float reduce(float v, Algorithm algorithm, u32 width);
NOINLINE float reduce_outlined(float v, Algorithm algorithm, u32 width);
__device__ double scan(double v, bool inclusive, double *total);
__device__ float stencil(const Field &field, u32 x, u32 y);
NOINLINE float stencil_outlined(Field field, u32 x, u32 y);
__device__ void check_finite(float v, const char *what);
__device__ void debug_dump(float v, int level);
__device__ float minmod(float a, float b);
__device__ float neighbourly(float a, float b);
__device__ float flux(float v, Limiter limiter);
NOINLINE float flux_outlined(float v, Limiter limiter);
__device__ float edge(const Boundary &boundary, float v);
__device__ int histogram(u32 key, u32 bins);
__device__ float iterate(float v, int steps, float tolerance);
__device__ float multigrid(float v, int level);
NOINLINE int tile_size(int problem);
NOINLINE bool wants_staging(int width);
__device__ float staged_if(float v, bool staged);
__device__ float transposed(const float *in, u32 rows, u32 columns);
__device__ float *workspace(u32 bytes, float *fallback);
