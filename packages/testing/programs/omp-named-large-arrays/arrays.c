// Two SPMD kernels whose regions each name a large array. A kernel that may call the other's region allocates both.
#include <omp.h>

#pragma omp declare target
long keys[5000] __attribute__((loader_uninitialized));
double sums[5000] __attribute__((loader_uninitialized));
#pragma omp allocate(keys, sums) allocator(omp_pteam_mem_alloc)
#pragma omp end declare target

void exchange_keys(long *x, int stride) {
#pragma omp target teams distribute parallel for is_device_ptr(x)
  for (int i = 0; i < 4096; ++i) {
    int thread = omp_get_thread_num();
    keys[thread] = x[i];
    x[i] = keys[thread ^ stride];
  }
}

void add_neighbours(double *x) {
#pragma omp target parallel is_device_ptr(x)
  {
    int thread = omp_get_thread_num();
    sums[thread] = x[thread];
#pragma omp barrier
    x[thread] += sums[thread ^ 1];
  }
}
