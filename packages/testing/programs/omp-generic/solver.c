// Generic-mode kernels: one thread runs the team's code, and wakes the others for each parallel region.
#include <omp.h>

#pragma omp declare target
double step_size(const double *x, int n, int *attempts);
void relax(double *x, int n, double step);
double residual(const double *x, int n);
#pragma omp end declare target

void solve(double *x, int systems, int n) {
#pragma omp target teams distribute is_device_ptr(x)
  for (int s = 0; s < systems; ++s) {
    int attempts = 0;
    while (residual(x + s * n, n) > 1e-6 && attempts < 100) relax(x + s * n, n, step_size(x + s * n, n, &attempts));
  }
}

void serial_only(double *x, int n) {
#pragma omp target is_device_ptr(x)
  for (int i = 1; i < n; ++i) x[i] += x[i - 1];
}

void team_ids(int *out) {
#pragma omp target teams is_device_ptr(out)
  out[omp_get_team_num()] = omp_get_num_teams();
}

void phases(double *x, int n) {
#pragma omp target teams is_device_ptr(x)
  {
    double step = x[omp_get_team_num()];
    relax(x, n, step);
#pragma omp parallel
    {
#pragma omp single
      step *= 2;
#pragma omp for
      for (int i = 0; i < n; ++i) x[i] *= step;
    }
  }
}

void tickets(int *next, int *out, int n) {
#pragma omp target teams is_device_ptr(next, out)
  {
    int first;
#pragma omp atomic capture
    { first = *next; *next += n; }
#pragma omp parallel for
    for (int i = 0; i < n; ++i) out[first + i] = i;
  }
}
