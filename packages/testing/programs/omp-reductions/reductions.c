// Reductions at every level, and the constructs that stand in for them.
#include <omp.h>

void extremes(const float *x, int n, float *low, float *high) {
  float least = x[0], most = x[0];
#pragma omp target teams distribute parallel for reduction(min : least) reduction(max : most) map(to : x[:n])
  for (int i = 0; i < n; ++i) {
    if (x[i] < least) least = x[i];
    if (x[i] > most) most = x[i];
  }
  *low = least, *high = most;
}

int one_team(const int *x, int n) {
  int sum = 0;
#pragma omp target parallel for reduction(+ : sum) map(to : x[:n]) map(sum)
  for (int i = 0; i < n; ++i) sum += x[i];
  return sum;
}

double two_levels(const double *m, int rows, int cols) {
  double total = 0;
#pragma omp target teams distribute reduction(+ : total) is_device_ptr(m)
  for (int r = 0; r < rows; ++r) {
    double row = 0;
#pragma omp parallel for reduction(+ : row)
    for (int c = 0; c < cols; ++c) row += m[r * cols + c];
    total += row * row;
  }
  return total;
}

long teams_only(const long *x, int n) {
  long bits = 0;
#pragma omp target teams distribute reduction(^ : bits) is_device_ptr(x)
  for (int i = 0; i < n; ++i) bits ^= x[i];
  return bits;
}

void classes(const unsigned char *x, int n, int counts[8]) {
#pragma omp target teams distribute parallel for reduction(+ : counts[:8]) is_device_ptr(x)
  for (int i = 0; i < n; ++i) ++counts[x[i] % 8];
}

void critical_sum(const int *x, int n, int *out) {
#pragma omp target parallel is_device_ptr(x, out)
  {
    int own = 0;
#pragma omp for schedule(guided) nowait
    for (int i = 0; i < n; ++i) own += x[i];
#pragma omp critical
    *out += own;
  }
}

void last_value(const int *x, int n, int *out) {
  int last = 0;
#pragma omp target teams distribute parallel for lastprivate(last) is_device_ptr(x) map(last)
  for (int i = 0; i < n; ++i) last = x[i];
  *out = last;
}
