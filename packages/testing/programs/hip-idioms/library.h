// Helpers whose shared memory a link may keep, shrink or remove, depending on how kernels.hip calls them.
#pragma once
#include "../device.h"

// Passes a value to the next lane. Each tag has an array of its own, of 4 * (64 + Tag) bytes.
template <int Tag> __device__ inline float rotate(float v) {
  __shared__ float ring[64 + Tag];
  ring[lane()] = v;
  barrier();
  return ring[(lane() + 1) % 64];
}

struct Options {
  int width;
  bool staged;
  float scale;
};

struct Shape {
  __device__ virtual float area(float v) const = 0;
};
struct Square : Shape {
  __device__ float area(float v) const override;
};
struct Blurred : Shape {
  __device__ float area(float v) const override;
};

using Step = float (*)(float);
extern __device__ const Step steps[3];
extern __device__ const int tile_width;

__device__ float by_flag(float v, bool staged);
__device__ float by_flag_outlined(float v, bool staged);
__device__ float by_range(float v, int width);
__device__ float by_mode(float v, int mode);
__device__ float by_options(float v, const Options &options);
__device__ float by_options_outlined(float v, const Options &options);
__device__ float by_value(float v, Options options);
__device__ float by_scale(float v, float scale);
__device__ float by_pointer(float v, float *optional);
__device__ float by_count(float v, int rounds);
__device__ float by_late_round(float v, int rounds);
__device__ float by_alignment(float v, int offset);
__device__ float by_bounds(float v, int index, int count);
__device__ float by_name(float v, const char *name);
__device__ float twice(float v);
__device__ float apply(Step step, float v);
__device__ float measure(const Shape &shape, float v);
__device__ Shape *make_square(void *storage);
__device__ bool tracing();
__device__ void trace(float v);
__device__ void fill(float *scratch, float v);
__device__ void ignore(float *scratch, float *out);
__device__ float first_two(const float *pair);
__device__ float peek(int index);
__device__ void poke(int index, float v);
__device__ float sum_of(float *values, int count);
__device__ float lookup(const float *in, int index);
