// Only combined constructs, so the whole link agrees on the execution mode.
#include <omp.h>

template <typename T> void triad(T *a, const T *b, const T *c, T scale, long n) {
#pragma omp target teams distribute parallel for simd is_device_ptr(a, b, c)
  for (long i = 0; i < n; ++i) a[i] = b[i] + scale * c[i];
}
template void triad(float *, const float *, const float *, float, long);

double inner(const double *a, const double *b, unsigned n) {
  double sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) is_device_ptr(a, b)
  for (unsigned i = 0; i < n; ++i) sum += a[i] * b[i];
  return sum;
}

void laplace(const float *in, float *out, int n) {
#pragma omp target teams loop collapse(2) is_device_ptr(in, out)
  for (int y = 1; y < n - 1; ++y)
    for (int x = 1; x < n - 1; ++x) out[y * n + x] = in[y * n + x - 1] + in[y * n + x + 1] - 2 * in[y * n + x];
}

void lanes(int *out) {
#pragma omp target parallel is_device_ptr(out)
  out[omp_get_thread_num()] = omp_get_num_threads();
}
