// Helpers that use shared memory only under a condition, which the caller's own code may settle once they are inlined.
#pragma once
#include "../hip-idioms/library.h"

enum class Layout : unsigned char { Rows, Columns, Tiles };
struct Extent {
  int x, y, z;
};

__device__ float if_not_positive(float v);
__device__ float if_nan(float v, float probe);
__device__ float if_past_end(float v, int index, int count);
__device__ float if_past_long_end(float v, long index, long count);
__device__ float if_odd(float v, int n);
__device__ float if_flag_bit(float v, u32 flags);
__device__ float if_negative(float v, int n);
__device__ float if_wide(float v, int n);
__device__ float if_same(float v, const float *left, const float *right);
__device__ float if_shared(float v, const float *pointer);
__device__ float if_constant(float v, int n);
__device__ float if_wave32(float v);
__device__ float if_stored(float v, const int *flag);
__device__ float if_layout(float v, Layout layout);
__device__ float if_deep(float v, Extent extent);
__device__ float if_empty(float v, const float *begin, const float *end);
__device__ float if_zero(float v, int n);
__device__ float while_halving(float v, int n);
__device__ float after_search(float v, const int *keys, int count, int key);
__device__ float by_depth(float v, int depth);
__device__ int length_of(const char *text);
__device__ int power_of_two(int exponent);
__device__ Extent default_extent();
__device__ int checked(int n);
__device__ float with_assertion(float v, int n);
extern __device__ const Extent block_shape;
extern __attribute__((constant)) int host_setting;
