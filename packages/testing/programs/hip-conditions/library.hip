#include "library.h"

__device__ float if_not_positive(float v) { return v <= 0 ? rotate<1>(v) : v; }
__device__ float if_nan(float v, float probe) { return probe != probe ? rotate<2>(v) : v; }
__device__ float if_past_end(float v, int index, int count) { return index + 1 > count ? rotate<3>(v) : v; }
__device__ float if_past_long_end(float v, long index, long count) { return index >= count ? rotate<4>(v) : v; }
__device__ float if_odd(float v, int n) { return n & 1 ? rotate<5>(v) : v; }
__device__ float if_flag_bit(float v, u32 flags) { return flags & 4 ? v : rotate<6>(v); }
__device__ float if_negative(float v, int n) { return n < 0 ? rotate<7>(v) : v; }
__device__ float if_wide(float v, int n) { return n > 64 ? rotate<8>(v) : v; }
__device__ float if_same(float v, const float *left, const float *right) { return left == right ? rotate<9>(v) : *left + *right; }
__device__ float if_shared(float v, const float *pointer) { return __builtin_amdgcn_is_shared(pointer) ? rotate<10>(v) : *pointer; }
__device__ float if_constant(float v, int n) { return __builtin_constant_p(n) ? v : rotate<11>(v); }
__device__ float if_wave32(float v) { return __builtin_amdgcn_wavefrontsize() == 32 ? rotate<12>(v) : v; }
__device__ float if_stored(float v, const int *flag) { return *flag ? rotate<13>(v) : v; }
__device__ float if_deep(float v, Extent extent) { return extent.z > 1 ? rotate<16>(v) : v * extent.x; }
__device__ float if_empty(float v, const float *begin, const float *end) { return end - begin < 2 ? rotate<17>(v) : *begin; }
__device__ float if_zero(float v, int n) { return n == 0 ? rotate<18>(v) : v; }

__device__ float if_layout(float v, Layout layout) {
  switch (layout) {
    case Layout::Rows: return v;
    case Layout::Columns: return rotate<14>(v);
    case Layout::Tiles: return rotate<15>(v) + 1;
  }
  __builtin_unreachable();
}

__device__ float while_halving(float v, int n) {
  for (; n > 1; n /= 2) v += n > 32 ? rotate<19>(v) : v * v;
  return v;
}

__device__ float after_search(float v, const int *keys, int count, int key) {
  for (int index = 0; index < count; ++index)
    if (keys[index] == key) return v;
  return rotate<20>(v);
}

__device__ float by_depth(float v, int depth) { return depth == 0 ? v : depth > 3 ? rotate<21>(v) : by_depth(v * v, depth - 1) + 1; }

__device__ int length_of(const char *text) {
  int length = 0;
  while (text[length]) ++length;
  return length;
}

__device__ int power_of_two(int exponent) {
  int power = 1;
  while (exponent-- > 0) power *= 2;
  return power;
}

__device__ Extent default_extent() { return {64, 4, 1}; }

__device__ int checked(int n) {
  if (n < 0) __builtin_trap();
  return n;
}

__device__ float with_assertion(float v, int n) {
  if (n > 100) {
    rotate<22>(v);
    __builtin_trap();
  }
  return v;
}

__device__ const Extent block_shape = {16, 16, 1};
__attribute__((constant)) int host_setting = 0;
