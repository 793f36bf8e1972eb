#include "grid.hpp"

#pragma omp declare target
double Coefficients::apply(const View<double> &u, int row, int column) const {
  return center * u(row, column) + edge * (u(row - 1, column) + u(row + 1, column) + u(row, column - 1) + u(row, column + 1));
}

double computeRowNorm(const double *row, int count) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int index = 0; index < count; ++index) sum += row[index] * row[index];
  return __builtin_sqrt(sum);
}

void factorTridiagonal(double *lower, double *diagonal, double *upper, int count) {
  for (int index = 1; index < count; ++index) {
    lower[index] /= diagonal[index - 1];
    diagonal[index] -= lower[index] * upper[index - 1];
  }
}

void splitWeight(double position, int &cell, double &fraction) {
  cell = static_cast<int>(position);
  fraction = position - cell;
}

void scaleRow(double *row, double factor, int count) {
#pragma omp parallel for
  for (int index = 0; index < count; ++index) row[index] *= factor;
}
#pragma omp end declare target
