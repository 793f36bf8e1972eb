// A multigrid solver in the style of C++ portability layers: launchers that take lambdas, views and team scratch.
#pragma once
#include <omp.h>

#pragma omp declare target
template <class T> struct View {
  T *data;
  int rows, columns;
  T &operator()(int row, int column) const { return data[row * columns + column]; }
};

struct Extrema {
  double low, high;
};

struct Coefficients {
  double center, edge;
  double apply(const View<double> &u, int row, int column) const;
};

double computeRowNorm(const double *row, int count);
void factorTridiagonal(double *lower, double *diagonal, double *upper, int count);
void splitWeight(double position, int &cell, double &fraction);
void scaleRow(double *row, double factor, int count);
#pragma omp end declare target

template <class Body> void forEach(int count, Body body) {
#pragma omp target teams distribute parallel for firstprivate(body)
  for (int index = 0; index < count; ++index) body(index);
}

template <class Body> void forEachCell(int rows, int columns, Body body) {
#pragma omp target teams distribute parallel for collapse(2) map(to : body)
  for (int row = 1; row < rows - 1; ++row)
    for (int column = 1; column < columns - 1; ++column) body(row, column);
}

template <class T, class Body> T sumOver(int count, Body body) {
  T sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) firstprivate(body)
  for (int index = 0; index < count; ++index) sum += body(index);
  return sum;
}

template <class Body> void forEachTeam(int count, Body body) {
#pragma omp target teams distribute firstprivate(body)
  for (int team = 0; team < count; ++team) body(team);
}

template <class Body> void forEachThread(int count, const Body &body) {
#pragma omp parallel for
  for (int index = 0; index < count; ++index) body(index);
}
