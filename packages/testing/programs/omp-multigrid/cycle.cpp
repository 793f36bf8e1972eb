#include "grid.hpp"

template <class T> T relax(View<T> u, View<T> f, T omega) {
  forEachCell(u.rows, u.columns, [=](int i, int j) { u(i, j) += omega * (f(i, j) - 4 * u(i, j) + u(i - 1, j) + u(i + 1, j)); });
  forEach(u.rows, [=](int i) { u(i, 0) = u(i, 1); });
  return sumOver<T>(u.rows * u.columns, [=](int i) { return u.data[i] * f.data[i]; });
}
template float relax(View<float>, View<float>, float);
template double relax(View<double>, View<double>, double);

void computeResidual(View<double> r, View<double> u, Coefficients stencil) {
  forEachCell(u.rows, u.columns, [=](int i, int j) { r(i, j) -= stencil.apply(u, i, j); });
}

void interpolate(View<double> fine, View<double> coarse) {
  forEach(fine.columns, [=](int j) {
    int cell;
    double fraction;
    splitWeight(0.5 * j, cell, fraction);
    fine(0, j) += (1 - fraction) * coarse(0, cell) + fraction * coarse(0, cell + 1);
  });
}

template <class T, int Width> void restrictRows(View<T> coarse, View<T> fine) {
  forEachTeam(coarse.rows, [=](int i) {
    T line[Width];
    forEachThread(Width, [&](int j) { line[j] = fine(2 * i, j) + fine(2 * i + 1, j); });
    forEachThread(Width / 2, [&](int j) { coarse(i, j) = (line[2 * j] + line[2 * j + 1]) / 4; });
  });
}
template void restrictRows<float, 256>(View<float>, View<float>);
template void restrictRows<double, 96>(View<double>, View<double>);

void normalizeRows(View<double> u) {
  forEachTeam(u.rows, [=](int i) { scaleRow(&u(i, 0), 1 / computeRowNorm(&u(i, 0), u.columns), u.columns); });
}
