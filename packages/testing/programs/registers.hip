// Unrolled linear algebra in registers: one large block, with few to far too many values live at once.
#include "device.h"

template <class T, int N> __global__ void cholesky(T *matrices) {
  T *matrix = matrices + item() * N * N, a[N][N];
  UNROLL for (int i = 0; i < N; ++i) UNROLL for (int j = 0; j < N; ++j) a[i][j] = matrix[i * N + j];
  UNROLL for (int k = 0; k < N; ++k) {
    const T scale = 1 / a[k][k];
    UNROLL for (int i = 0; i < N; ++i) UNROLL for (int j = 0; j < N; ++j)
      if (j > k && j <= i) a[i][j] -= a[i][k] * a[j][k] * scale;
  }
  UNROLL for (int i = 0; i < N; ++i) UNROLL for (int j = 0; j < N; ++j) if (j <= i) matrix[i * N + j] = a[i][j];
}

template <class T, int N> NOINLINE void square(T *matrix) {
  T a[N][N];
  UNROLL for (int i = 0; i < N; ++i) UNROLL for (int j = 0; j < N; ++j) a[i][j] = matrix[i * N + j];
  UNROLL for (int i = 0; i < N; ++i) UNROLL for (int j = 0; j < N; ++j) {
    T sum = 0;
    UNROLL for (int k = 0; k < N; ++k) sum += a[i][k] * a[k][j];
    matrix[i * N + j] = sum;
  }
}
template <class T, int N> __global__ void square_each(T *matrices) { square<T, N>(matrices + item() * N * N); }

template <class T, int Log> __global__ void butterflies(T *signals, const T *turns) {
  constexpr int N = 1 << Log;
  T *signal = signals + item() * 2 * N, re[N], im[N];
  UNROLL for (int i = 0; i < N; ++i) re[i] = signal[2 * i], im[i] = signal[2 * i + 1];
  UNROLL for (int stage = 0; stage < Log; ++stage) UNROLL for (int i = 0; i < N; ++i) {
    const int j = i ^ (1 << stage);
    if (j < i) continue;
    const T c = turns[i % (1 << stage)], s = turns[N + i % (1 << stage)];
    const T x = re[j] * c - im[j] * s, y = re[j] * s + im[j] * c;
    re[j] = re[i] - x, im[j] = im[i] - y, re[i] += x, im[i] += y;
  }
  UNROLL for (int i = 0; i < N; ++i) signal[2 * i] = re[i], signal[2 * i + 1] = im[i];
}

template <class T, int Tile> __global__ void multiply(const T *left, const T *right, T *product, int size) {
  __shared__ T rows[8][16 * Tile], columns[8][16 * Tile];
  T sums[Tile][Tile] = {};
  for (int base = 0; base < size; base += 8) {
    rows[lane() % 8][lane() / 8] = left[base * size + item()];
    columns[lane() % 8][lane() / 8] = right[base * size + item()];
    barrier();
    UNROLL for (int k = 0; k < 8; ++k) UNROLL for (int i = 0; i < Tile; ++i) UNROLL for (int j = 0; j < Tile; ++j)
      sums[i][j] += rows[k][lane() % 16 + 16 * i] * columns[k][lane() / 16 + 16 * j];
    barrier();
  }
  UNROLL for (int i = 0; i < Tile; ++i) UNROLL for (int j = 0; j < Tile; ++j) product[(item() + i) * size + j] = sums[i][j];
}

#define CHOLESKY(T, N) template __global__ void cholesky<T, N>(T *);
#define SQUARE(T, N) template __global__ void square_each<T, N>(T *);
#define BUTTERFLIES(T, Log) template __global__ void butterflies<T, Log>(T *, const T *);
#define MULTIPLY(T, Tile) template __global__ void multiply<T, Tile>(const T *, const T *, T *, int);
CHOLESKY(float, 8) CHOLESKY(float, 16) CHOLESKY(double, 6) CHOLESKY(double, 12) CHOLESKY(double, 18) CHOLESKY(double, 26)
SQUARE(float, 6) SQUARE(float, 12) SQUARE(double, 4) SQUARE(double, 8) SQUARE(double, 12) SQUARE(double, 16)
BUTTERFLIES(float, 4) BUTTERFLIES(float, 6) BUTTERFLIES(double, 5) BUTTERFLIES(double, 7)
MULTIPLY(float, 4) MULTIPLY(float, 8) MULTIPLY(double, 2) MULTIPLY(double, 6)
