// flang cannot declare an array in LDS, so each Fortran kernel calls a C function that has one. LENGTH sets its size.
#include <omp.h>
#ifndef LENGTH
#define LENGTH 5000
#endif

#pragma omp declare target
double left[LENGTH] __attribute__((loader_uninitialized));
double right[LENGTH] __attribute__((loader_uninitialized));
#pragma omp allocate(left, right) allocator(omp_pteam_mem_alloc)

static double exchange(double *buffer, double value, int distance) {
  int thread = omp_get_thread_num();
  buffer[thread] = value;
#pragma omp barrier
  return buffer[thread ^ distance];
}

double exchange_left(double value) { return exchange(left, value, 1); }
double exchange_right(double value) { return exchange(right, value, 2); }
#pragma omp end declare target
