// One large team array per kernel, in each way that a program can get one. LENGTH sets its size.
#include <omp.h>
#ifndef LENGTH
#define LENGTH 5000
#endif

#pragma omp declare target
void reverse_row(double *row);
void scan_row(double *row, int count);
#pragma omp end declare target

void share_local(double *x, int rows) {
#pragma omp target teams distribute is_device_ptr(x)
  for (int row = 0; row < rows; ++row) {
    double tile[LENGTH];
#pragma omp parallel for
    for (int i = 0; i < LENGTH; ++i) tile[i] = x[row * LENGTH + i];
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < LENGTH; ++i) x[row * LENGTH + i] = tile[LENGTH - 1 - i];
  }
}

void reduce_local(double *x, double *sums, int rows) {
#pragma omp target teams distribute is_device_ptr(x, sums)
  for (int row = 0; row < rows; ++row) {
    double tile[LENGTH], sum = 0;
#pragma omp parallel for
    for (int i = 0; i < LENGTH; ++i) tile[i] = x[row * LENGTH + i];
    scan_row(tile, 16);
#pragma omp parallel for reduction(+ : sum)
    for (int i = 1; i < LENGTH; ++i) sum += tile[i] * tile[i - 1];
    sums[row] = sum;
  }
}

void allocate_per_team(double *x) {
#pragma omp target teams is_device_ptr(x)
  {
    double tile[LENGTH];
#pragma omp allocate(tile) allocator(omp_pteam_mem_alloc)
#pragma omp parallel
    {
      int thread = omp_get_thread_num();
      tile[thread] = x[omp_get_team_num() * LENGTH + thread];
#pragma omp barrier
      x[omp_get_team_num() * LENGTH + thread] = tile[thread ^ 1];
    }
  }
}

void share_local_of_callee(double *x, int rows) {
#pragma omp target teams distribute is_device_ptr(x)
  for (int row = 0; row < rows; ++row) reverse_row(x + row * LENGTH);
}
