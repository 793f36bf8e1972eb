#include "linear.hpp"

template void gemv(const double *, const double *, double *, int, int);
template void gemm<double, 8>(const double *, const double *, double *, int);

using Moment = Vec<double, 4>;
#pragma omp declare reduction(+ : Moment : omp_out += omp_in) initializer(omp_priv = Moment{})

Moment total(const Moment *moments, int n) {
  Moment sum{};
#pragma omp target teams distribute parallel for reduction(+ : sum) is_device_ptr(moments)
  for (int i = 0; i < n; ++i) sum += moments[i];
  return sum;
}

long count_above(const double *x, double limit, int n) {
  return sum_of<long>(n, [=](int i) { return x[i] > limit; });
}
