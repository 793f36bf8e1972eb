// Only one region captures as many values as `capture_last`, and its array is the last of them. If the parallel entry
// is not inlined, LLVM forwards that address into it, so every kernel with a region allocates the array.
#include <omp.h>

void capture_last(double *x, double *y, double *z, int n) {
#pragma omp target teams is_device_ptr(x, y, z)
  {
    double tile[3000];
#pragma omp allocate(tile) allocator(omp_pteam_mem_alloc)
#pragma omp parallel
    {
      int thread = omp_get_thread_num();
      double sum = x[thread] + y[thread] + z[thread] + n;
      tile[thread] = sum;
#pragma omp barrier
      x[thread] = tile[thread ^ 1];
    }
  }
}

void capture_little(double *x) {
#pragma omp target parallel is_device_ptr(x)
  x[omp_get_thread_num()] = 1;
}
