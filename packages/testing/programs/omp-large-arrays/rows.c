#ifndef LENGTH
#define LENGTH 5000
#endif

#pragma omp declare target
void reverse_row(double *row) {
  double tile[LENGTH];
#pragma omp parallel for
  for (int i = 0; i < LENGTH; ++i) tile[i] = row[i];
#pragma omp parallel for
  for (int i = 0; i < LENGTH; ++i) row[i] = tile[LENGTH - 1 - i];
}

void scan_row(double *row, int count) {
  for (int i = 1; i < count; ++i) row[i] += row[i - 1];
}
#pragma omp end declare target
