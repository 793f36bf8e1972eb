#include "library.h"

__device__ void fill_all(float *values, int count, float v) { for (int index = 0; index < count; ++index) values[index] = v * index; }
__device__ void copy_all(float *to, const float *from, int count) { for (int index = 0; index < count; ++index) to[index] = from[index]; }
__device__ float pick(const float *values, int index) { return values[index]; }
NOINLINE float pick_outlined(const float *values, int index) { return values[index]; }
__device__ void record(Statistics &statistics, float v) { statistics.sum += v, statistics.count += 1, statistics.least = v; }
__device__ float mean_of(const Statistics &statistics) { return statistics.sum / statistics.count; }
__device__ void count_event(int *counter) { __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED); }
__device__ float keep(float *, float v) { return v; }
__device__ float run(const Operation &operation, float v) { return operation.apply(operation.scratch, v); }
__device__ float choose_from(float *first, float *second, bool wants_first) { return (wants_first ? first : second)[lane() ^ 1]; }
__device__ void report(const float *) {}

__device__ float sum_all(const float *values, int count) {
  float sum = 0;
  for (int index = 0; index < count; ++index) sum += values[index];
  return sum;
}

__device__ void sort_all(float *values, int count) {
  for (int end = count; end > 1; --end)
    for (int index = 1; index < end; ++index)
      if (float left = values[index - 1], right = values[index]; left > right) values[index - 1] = right, values[index] = left;
}

__device__ void log_values(const float *values, int count) {
  float *log = Storage<float[70], 0>::get();
  for (int index = 0; index < count; ++index) log[index % 70] = values[index];
}

__device__ float block_sum(float v, float *scratch) {
  scratch[lane()] = v;
  for (u32 stride = 32; stride > 0; stride /= 2) {
    barrier();
    if (lane() < stride) scratch[lane()] += scratch[lane() + stride];
  }
  barrier();
  return scratch[0];
}

__device__ float smooth(const float *in, int index) {
  float window[40];
  for (int slot = 0; slot < 40; ++slot) window[slot] = in[slot * lane()];
  return window[index] + window[index + 1];
}

__device__ void set_mode(int mode) { Storage<int, 1>::get() = mode; }
__device__ int mode() { return Storage<int, 1>::get(); }
