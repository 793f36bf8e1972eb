#include "grid.hpp"

void solveLines(double *u, const double *f, int rows) {
#pragma omp target teams distribute is_device_ptr(u, f)
  for (int row = 0; row < rows; ++row) {
    double lower[64], diagonal[64], upper[64];
#pragma omp parallel for
    for (int j = 0; j < 64; ++j) lower[j] = upper[j] = -f[j], diagonal[j] = 4 + f[row * 64 + j];
    factorTridiagonal(lower, diagonal, upper, 64);
#pragma omp parallel for
    for (int j = 0; j < 64; ++j) u[row * 64 + j] = lower[j] / diagonal[j];
  }
}

void solveShortLines(double *u, int rows) {
#pragma omp target teams distribute parallel for is_device_ptr(u)
  for (int row = 0; row < rows; ++row) {
    double lower[6], diagonal[6];
    for (int j = 0; j < 6; ++j) lower[j] = -1, diagonal[j] = u[row * 6 + j];
    factorTridiagonal(lower, diagonal, u + row, 6);
    u[row] = diagonal[row % 6];
  }
}

Extrema findExtrema(const double *u, int count) {
  double low = 1e300, high = -1e300;
#pragma omp target teams distribute parallel for reduction(min : low) reduction(max : high) is_device_ptr(u)
  for (int index = 0; index < count; ++index) {
    low = u[index] < low ? u[index] : low;
    high = u[index] > high ? u[index] : high;
  }
  return {low, high};
}

template <class T> void transpose(T *out, const T *in, int tiles) {
#pragma omp target teams distribute thread_limit(128) is_device_ptr(out, in)
  for (int tile = 0; tile < tiles; ++tile) {
    T block[16][17];
#pragma omp allocate(block) allocator(omp_pteam_mem_alloc)
#pragma omp parallel
    {
#pragma omp for collapse(2)
      for (int i = 0; i < 16; ++i)
        for (int j = 0; j < 16; ++j) block[i][j] = in[tile * 256 + i * 16 + j];
#pragma omp for collapse(2) nowait
      for (int i = 0; i < 16; ++i)
        for (int j = 0; j < 16; ++j) out[tile * 256 + i * 16 + j] = block[j][i];
    }
  }
}
template void transpose(float *, const float *, int);
template void transpose(double *, const double *, int);

void multiplyRows(double *y, const double *a, const double *x, int rows, int columns) {
#pragma omp target teams distribute is_device_ptr(y, a, x)
  for (int row = 0; row < rows; ++row) {
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int column = 0; column < columns; ++column) sum += a[row * columns + column] * x[column];
    y[row] = sum;
  }
}

void solveCoarsest(double *u, int count) {
#pragma omp target is_device_ptr(u)
  for (int index = 1; index < count; ++index) u[index] += u[index - 1] / 2;
}

void countLevels(int *histogram, const double *u, int count) {
#pragma omp target teams num_teams(8) is_device_ptr(histogram, u)
  {
    int bins[32] = {};
#pragma omp parallel for
    for (int index = omp_get_team_num(); index < count; index += 8) {
#pragma omp atomic
      bins[static_cast<int>(u[index]) & 31] += 1;
    }
    for (int bin = 0; bin < 32; ++bin) {
#pragma omp atomic
      histogram[bin] += bins[bin];
    }
  }
}
