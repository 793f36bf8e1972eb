#pragma omp declare target
double step_size(const double *x, int n, int *attempts) { return x[n / 2] / ++*attempts; }

void relax(double *x, int n, double step) {
#pragma omp parallel for
  for (int i = 1; i < n - 1; ++i) x[i] += step * (x[i - 1] + x[i + 1]);
}

double residual(const double *x, int n) {
  double worst = 0;
#pragma omp parallel for reduction(max : worst)
  for (int i = 1; i < n; ++i) worst = __builtin_fmax(worst, x[i] - x[i - 1]);
  return worst;
}
#pragma omp end declare target
