#include "library.h"

__device__ inline void *operator new(decltype(sizeof 0), void *place) noexcept { return place; }

__device__ float by_flag(float v, bool staged) { return staged ? rotate<1>(v) : v; }
NOINLINE float by_flag_outlined(float v, bool staged) { return staged ? rotate<2>(v) : v + 1; }
NOINLINE float by_range(float v, int width) { return width > 64 ? rotate<3>(v) : v * width; }

__device__ float by_mode(float v, int mode) {
  switch (mode) {
    case 0: return v;
    case 1: return rotate<4>(v);
    case 2: return rotate<5>(v) * 2;
    default: return rotate<6>(v) - 1;
  }
}

__device__ float by_options(float v, const Options &options) { return options.staged ? rotate<7>(v) : v * options.scale; }
NOINLINE float by_options_outlined(float v, const Options &options) { return options.staged ? rotate<8>(v) : v * options.scale; }
__device__ float by_value(float v, Options options) { return options.width > 32 ? rotate<9>(v) : v * options.scale; }
__device__ float by_scale(float v, float scale) { return __builtin_fabsf(scale) > 2 ? rotate<10>(v) : v * scale; }
__device__ float by_pointer(float v, float *optional) { return optional ? *optional + v : rotate<11>(v); }

__device__ float by_count(float v, int rounds) {
  for (int round = 0; round < rounds; ++round) v += rotate<12>(v);
  return v;
}

__device__ float by_late_round(float v, int rounds) {
  for (int round = 0; round < rounds; ++round) v += round > 5 ? rotate<13>(v) : v * v;
  return v;
}

__device__ float by_alignment(float v, int offset) { return offset % 4 ? rotate<14>(v) : v; }
__device__ float by_bounds(float v, int index, int count) { return index >= count ? rotate<15>(v) : v * 3; }
__device__ float by_name(float v, const char *name) { return name[0] == 's' ? rotate<16>(v) : v; }

__device__ float twice(float v) { return 2 * v; }
static __device__ float shifted(float v) { return rotate<17>(v); }
static __device__ float squared(float v) { return v * v; }
__device__ const Step steps[3] = {twice, squared, shifted};
__device__ const int tile_width = 16;
__device__ float apply(Step step, float v) { return step(v) + 1; }

__device__ float Square::area(float v) const { return v * v; }
__device__ float Blurred::area(float v) const { return rotate<18>(v) * v; }
__device__ float measure(const Shape &shape, float v) { return shape.area(v); }
__device__ Shape *make_square(void *storage) { return new (storage) Square; }

__device__ bool tracing() { return false; }
__device__ void trace(float v) { poke(0, rotate<19>(v)); }
__device__ void fill(float *scratch, float v) { scratch[lane()] = v; }
NOINLINE void ignore(float *, float *out) { *out = 1; }
NOINLINE float first_two(const float *pair) { return pair[0] + pair[1]; }

static __shared__ float board[100];
NOINLINE float peek(int index) { return board[index]; }
__device__ void poke(int index, float v) { board[index] = v; }

__device__ float sum_of(float *values, int count) {
  float sum = 0;
  for (int index = 0; index < count; ++index) sum += values[index];
  return sum;
}

__device__ float lookup(const float *in, int index) {
  float table[24];
  for (int slot = 0; slot < 24; ++slot) table[slot] = in[slot * lane()];
  table[index / 2] += 1;
  return table[index];
}
