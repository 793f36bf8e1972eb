// Helpers that are handed shared memory or private arrays, so that only the link sees what becomes of them.
#pragma once
#include "../device.h"

struct Statistics {
  float sum, least;
  int count;
  double unused[12];
};

template <class T, int Tag> struct Storage {
  __device__ static T &get() {
    __shared__ T value;
    return value;
  }
};

struct Operation {
  float (*apply)(float *scratch, float v);
  float *scratch;
};

__device__ void fill_all(float *values, int count, float v);
__device__ void copy_all(float *to, const float *from, int count);
__device__ float sum_all(const float *values, int count);
__device__ float pick(const float *values, int index);
NOINLINE float pick_outlined(const float *values, int index);
__device__ void sort_all(float *values, int count);
__device__ void record(Statistics &statistics, float v);
__device__ float mean_of(const Statistics &statistics);
__device__ void count_event(int *counter);
__device__ void log_values(const float *values, int count);
__device__ float block_sum(float v, float *scratch);
__device__ float keep(float *scratch, float v);
__device__ float run(const Operation &operation, float v);
__device__ float smooth(const float *in, int index);
__device__ float choose_from(float *first, float *second, bool wants_first);
__device__ void set_mode(int mode);
__device__ int mode();
__device__ void report(const float *values);
