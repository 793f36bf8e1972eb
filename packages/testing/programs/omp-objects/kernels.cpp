#include "shapes.hpp"

void areas(float *lengths, int n) {
#pragma omp target teams distribute parallel for is_device_ptr(lengths)
  for (int i = 0; i < n; ++i) lengths[i] = i % 2 ? doubled_area(Square(lengths[i])) : doubled_area(Disc(lengths[i]));
}

void escape_times(const Complex *points, int *total, int n) {
#pragma omp target teams distribute parallel for is_device_ptr(points, total)
  for (int i = 0; i < n; ++i) {
    Tally tally(total);
    for (Complex z = points[i]; z.re < 2 && tally.count < 100; ++tally.count) (z = z * z) += points[i];
  }
}

void rotate_rows(Complex *rows, int count, int width) {
#pragma omp target teams distribute is_device_ptr(rows)
  for (int r = 0; r < count; ++r) {
    Complex phase = rows[r * width] * rows[r * width];
    auto rotate = [&](int c) { rows[r * width + c] = rows[r * width + c] * phase; };
#pragma omp parallel for
    for (int c = 1; c < width; ++c) rotate(c);
  }
}
