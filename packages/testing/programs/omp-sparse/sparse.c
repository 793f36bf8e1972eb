// Sparse algebra on two levels: teams take rows, and their threads take a row's entries.
#include <omp.h>

struct Matrix {
  int rows, *starts, *columns;
  double *values;
};

void multiply(struct Matrix m, const double *x, double *y) {
#pragma omp target teams distribute firstprivate(m) is_device_ptr(x, y)
  for (int r = 0; r < m.rows; ++r) {
    int first = m.starts[r], end = m.starts[r + 1];
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int k = first; k < end; ++k) sum += m.values[k] * x[m.columns[k]];
    y[r] = sum;
  }
}

void scale_rows(const int *starts, double *values, int rows) {
#pragma omp target teams distribute thread_limit(128) is_device_ptr(starts, values)
  for (int r = 0; r < rows; ++r) {
    double pivot = values[starts[r]];
#pragma omp parallel for firstprivate(pivot)
    for (int k = starts[r]; k < starts[r + 1]; ++k) values[k] /= pivot;
  }
}

void row_lengths(const int *starts, int *histogram, int rows) {
#pragma omp target teams is_device_ptr(starts, histogram)
  {
    int own[32];
#pragma omp parallel
    {
#pragma omp for
      for (int b = 0; b < 32; ++b) own[b] = 0;
#pragma omp for
      for (int r = omp_get_team_num(); r < rows; r += omp_get_num_teams()) {
#pragma omp atomic
        ++own[(starts[r + 1] - starts[r]) & 31];
      }
    }
    for (int b = 0; b < 32; ++b) histogram[32 * omp_get_team_num() + b] = own[b];
  }
}

void axpy(double a, const double *x, double *y, int n) {
#pragma omp target teams distribute parallel for is_device_ptr(x, y)
  for (int i = 0; i < n; ++i) y[i] += a * x[i];
}
