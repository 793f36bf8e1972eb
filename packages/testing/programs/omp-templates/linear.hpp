// Small dense linear algebra, instantiated for several types in several files.
#pragma once
#include <omp.h>

template <typename T, int N> struct Vec {
  T at[N];
  Vec &operator+=(const Vec &other) {
    for (int i = 0; i < N; ++i) at[i] += other.at[i];
    return *this;
  }
  T length2() const {
    T sum = 0;
    for (int i = 0; i < N; ++i) sum += at[i] * at[i];
    return sum;
  }
};

template <typename Body> void for_each(int n, Body body) {
#pragma omp target teams distribute parallel for firstprivate(body)
  for (int i = 0; i < n; ++i) body(i);
}

template <typename T, typename Term> T sum_of(int n, Term term) {
  T sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) firstprivate(term)
  for (int i = 0; i < n; ++i) sum += term(i);
  return sum;
}

template <typename T> void gemv(const T *a, const T *x, T *y, int rows, int cols) {
#pragma omp target teams distribute is_device_ptr(a, x, y)
  for (int r = 0; r < rows; ++r) {
    T sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int c = 0; c < cols; ++c) sum += a[r * cols + c] * x[c];
    y[r] = sum;
  }
}

template <typename T, int Tile> void gemm(const T *a, const T *b, T *c, int n) {
#pragma omp target teams distribute collapse(2) is_device_ptr(a, b, c)
  for (int y = 0; y < n; y += Tile)
    for (int x = 0; x < n; x += Tile) {
      T left[Tile][Tile], right[Tile][Tile];
      for (int k = 0; k < n; k += Tile) {
#pragma omp parallel for collapse(2)
        for (int i = 0; i < Tile; ++i)
          for (int j = 0; j < Tile; ++j) {
            left[i][j] = a[(y + i) * n + k + j];
            right[i][j] = b[(k + i) * n + x + j];
          }
#pragma omp parallel for collapse(2)
        for (int i = 0; i < Tile; ++i)
          for (int j = 0; j < Tile; ++j)
            for (int m = 0; m < Tile; ++m) c[(y + i) * n + x + j] += left[i][m] * right[m][j];
      }
    }
}
