// Kernels with a large team array and a construct that changes what LLVM keeps. Each macro enables one.
#include <omp.h>
#ifndef LENGTH
#define LENGTH 5000
#endif

#ifdef NESTED
void nest_regions(double *x, int rows) {
#pragma omp target teams distribute is_device_ptr(x)
  for (int row = 0; row < rows; ++row) {
    double tile[LENGTH];
#pragma omp parallel for
    for (int i = 0; i < LENGTH; i += 4) {
#pragma omp parallel for
      for (int j = 0; j < 4; ++j) tile[i + j] = x[row * LENGTH + i + j];
    }
#pragma omp parallel for
    for (int i = 0; i < LENGTH; ++i) x[row * LENGTH + i] = tile[LENGTH - 1 - i];
  }
}
#endif

#ifdef TASKS
void run_tasks(double *x, int rows) {
#pragma omp target teams distribute is_device_ptr(x)
  for (int row = 0; row < rows; ++row) {
    double tile[LENGTH];
#pragma omp parallel for
    for (int i = 0; i < LENGTH; ++i) {
#pragma omp task shared(tile) firstprivate(i)
      tile[i] = x[row * LENGTH + i];
#pragma omp taskwait
    }
#pragma omp parallel for
    for (int i = 0; i < LENGTH; ++i) x[row * LENGTH + i] = tile[LENGTH - 1 - i];
  }
}
#endif

#ifdef SEQUENTIAL
void smooth_sequentially(double *x, int rows) {
#pragma omp target teams distribute is_device_ptr(x)
  for (int row = 0; row < rows; ++row) {
    double tile[LENGTH];
    for (int i = 0; i < LENGTH; ++i) tile[i] = x[row * LENGTH + i];
    for (int sweep = 0; sweep < 3; ++sweep)
      for (int i = 1; i < LENGTH; ++i) tile[i] = (tile[i] + tile[i - 1]) / 2;
#pragma omp parallel for
    for (int i = 0; i < LENGTH; ++i) x[row * LENGTH + i] = tile[LENGTH - 1 - i];
  }
}
#endif

#ifdef SHARED_CALLEE
// Two kernels share the array of a callee, so it joins the module struct, and the third kernel allocates it too.
#pragma omp declare target
__attribute__((noinline)) void rotate_row(double *row) {
  double tile[LENGTH];
#pragma omp parallel for
  for (int i = 0; i < LENGTH; ++i) tile[i] = row[i];
#pragma omp parallel for
  for (int i = 0; i < LENGTH; ++i) row[i] = tile[(i + 1) % LENGTH];
}

__attribute__((noinline)) int count_threads(void) { return omp_get_num_threads(); }
#pragma omp end declare target

void rotate_rows(double *x, int rows) {
#pragma omp target teams distribute is_device_ptr(x)
  for (int row = 0; row < rows; ++row) rotate_row(x + row * LENGTH);
#pragma omp target teams distribute is_device_ptr(x)
  for (int row = 0; row < rows; row += 2) rotate_row(x + row * LENGTH);
}

void scale_by_threads(double *x) {
#pragma omp target teams is_device_ptr(x)
  {
    double tile[LENGTH];
#pragma omp parallel for
    for (int i = 0; i < LENGTH; ++i) tile[i] = x[i] * count_threads();
#pragma omp parallel for
    for (int i = 0; i < LENGTH; ++i) x[i] = tile[LENGTH - 1 - i];
  }
}
#endif
