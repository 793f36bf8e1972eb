#pragma omp declare target
void fill(float *row, int n, float seed) {
  for (int i = 0; i < n; ++i) row[i] = seed = seed * 0.5f + i;
}

__attribute__((noinline)) float median(float *window, int n) {
  for (int i = 1; i < n; ++i)
    for (int j = i; j > 0 && window[j] < window[j - 1]; --j) {
      float lower = window[j];
      window[j] = window[j - 1];
      window[j - 1] = lower;
    }
  return window[n / 2];
}
#pragma omp end declare target
