// Uses of the runtime that keep its state alive: nesting, control variables, tasks and allocation at run time.
#include <omp.h>

#pragma omp declare target
void scale_row(double *row, int n, double factor);
void remember(const double *value);
double apply(int which, double x);
#pragma omp end declare target

void nested(double *m, int rows, int cols) {
#pragma omp target teams distribute parallel for is_device_ptr(m)
  for (int r = 0; r < rows; ++r) scale_row(m + r * cols, cols, r);
}

void conditional(double *x, int n) {
#pragma omp target teams distribute parallel for if (parallel : n > 1000) is_device_ptr(x)
  for (int i = 0; i < n; ++i) x[i] = apply(i % 2, x[i]);
}

void chosen_width(int *out, int width) {
#pragma omp target is_device_ptr(out)
  {
    omp_set_num_threads(width);
#pragma omp parallel
    out[omp_get_thread_num()] = omp_get_level();
  }
}

void escaping(double *x, int n) {
#pragma omp target teams distribute parallel for is_device_ptr(x)
  for (int i = 0; i < n; ++i) {
    double local = x[i];
    remember(&local);
  }
}

void plain(double *x, int n) {
#pragma omp target teams distribute parallel for is_device_ptr(x)
  for (int i = 0; i < n; ++i) x[i] = -x[i];
}
