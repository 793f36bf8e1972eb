// Arrays that a team shares, declared in each of the ways that OpenMP offers.
#include <omp.h>

#pragma omp declare target
int offsets[256] __attribute__((loader_uninitialized));
#pragma omp allocate(offsets) allocator(omp_pteam_mem_alloc)
void fill(float *row, int n, float seed);
float median(float *window, int n);
#pragma omp end declare target

void scan(int *x) {
#pragma omp target teams distribute parallel for thread_limit(256) is_device_ptr(x)
  for (int i = 0; i < 4096; ++i) {
    int t = omp_get_thread_num();
    offsets[t] = x[i];
    x[i] = offsets[t ^ 1];
  }
}

void stencil(const float *in, float *out, int blocks) {
#pragma omp target teams distribute is_device_ptr(in, out)
  for (int b = 0; b < blocks; ++b) {
    float halo[258];
#pragma omp parallel
    {
#pragma omp for
      for (int i = 0; i < 258; ++i) halo[i] = in[b * 256 + i];
#pragma omp for
      for (int i = 0; i < 256; ++i) out[b * 256 + i] = halo[i] + halo[i + 2];
    }
  }
}

void filled_elsewhere(float *out, int rows) {
#pragma omp target teams distribute is_device_ptr(out)
  for (int r = 0; r < rows; ++r) {
    float row[100];
    fill(row, 100, r);
#pragma omp parallel for
    for (int i = 0; i < 100; ++i) out[r * 100 + i] = row[99 - i];
  }
}

void per_thread_window(const float *in, float *out, int n) {
#pragma omp target teams distribute parallel for is_device_ptr(in, out)
  for (int i = 0; i < n; ++i) {
    float window[9];
    for (int k = 0; k < 9; ++k) window[k] = in[i + k];
    out[i] = median(window, 9);
  }
}

void allocated(double *x, int blocks) {
#pragma omp target teams distribute is_device_ptr(x)
  for (int b = 0; b < blocks; ++b) {
    double sums[64];
#pragma omp allocate(sums) allocator(omp_pteam_mem_alloc)
#pragma omp parallel num_threads(64)
    {
      int t = omp_get_thread_num();
      sums[t] = x[b * 64 + t];
      for (int half = 32; half > 0; half /= 2) {
#pragma omp barrier
        if (t < half) sums[t] += sums[t + half];
      }
    }
    x[b * 64] = sums[0];
  }
}
