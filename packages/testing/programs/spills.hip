// Factorizations and sweeps on far more values than there are registers: the register allocator's worst case.
#include "device.h"

template <class T, int Rows, int Columns> NOINLINE void orthogonalize(T *matrix) {
  T a[Columns][Rows];
  __builtin_memcpy(a, matrix, sizeof a);
  UNROLL for (int k = 0; k < Columns; ++k) UNROLL for (int j = 0; j < Columns; ++j) {
    if (j <= k) continue;
    T dot = 0;
    UNROLL for (int i = 0; i < Rows; ++i) dot += a[k][i] * a[j][i];
    UNROLL for (int i = 0; i < Rows; ++i) a[j][i] -= dot * a[k][i];
  }
  __builtin_memcpy(matrix, a, sizeof a);
}

template <class T, int Rows, int Columns> NOINLINE void determinant(T *matrix) {
  T a[Rows][Columns], product = 1;
  __builtin_memcpy(a, matrix, sizeof a);
  UNROLL for (int k = 0; k < Rows; ++k) {
    const T scale = 1 / a[k][k];
    product *= a[k][k];
    UNROLL for (int i = 0; i < Rows; ++i) UNROLL for (int j = 0; j < Columns; ++j)
      if (i > k && j > k) a[i][j] -= a[i][k] * scale * a[k][j];
  }
  matrix[0] = product;
}

template <class T, int Side, int Sweeps> NOINLINE void relax(T *patch) {
  T a[Side][Side];
  __builtin_memcpy(a, patch, sizeof a);
  UNROLL for (int sweep = 0; sweep < Sweeps; ++sweep) UNROLL for (int i = 1; i < Side - 1; ++i)
    UNROLL for (int j = 1; j < Side - 1; ++j) a[i][j] = (a[i - 1][j] + a[i + 1][j] + a[i][j - 1] + a[i][j + 1]) / 4;
  __builtin_memcpy(patch, a, sizeof a);
}

#define KERNEL(name, T, M, N) \
  __global__ void name##_##T##_##M##_##N(T *data) { name<T, M, N>(data + item() * 1024); }
KERNEL(orthogonalize, float, 16, 12) KERNEL(orthogonalize, double, 12, 10) KERNEL(orthogonalize, double, 18, 14)
KERNEL(orthogonalize, double, 24, 16)
KERNEL(determinant, float, 22, 22) KERNEL(determinant, double, 12, 12) KERNEL(determinant, double, 17, 17)
KERNEL(determinant, double, 23, 23)
KERNEL(relax, float, 16, 4) KERNEL(relax, double, 12, 6) KERNEL(relax, double, 20, 6)
