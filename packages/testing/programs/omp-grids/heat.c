// A structured-grid code as most are written: combined constructs, with small helpers from another file.
#pragma omp declare target
int cell(int x, int y, int width);
float limited(float left, float middle, float right);
void split(float value, float *whole, float *rest);
#pragma omp end declare target

void diffuse(const float *in, float *out, int width, int height) {
#pragma omp target teams distribute parallel for collapse(2) is_device_ptr(in, out)
  for (int y = 1; y < height - 1; ++y)
    for (int x = 1; x < width - 1; ++x)
      out[cell(x, y, width)] = limited(in[cell(x - 1, y, width)], in[cell(x, y, width)], in[cell(x + 1, y, width)]);
}

void deposit(const float *position, float *density, int n) {
#pragma omp target teams distribute parallel for is_device_ptr(position, density)
  for (int i = 0; i < n; ++i) {
    float whole, rest;
    split(position[i], &whole, &rest);
#pragma omp atomic
    density[(int)whole] += rest;
  }
}

void mirror(float *grid, int width, int height) {
#pragma omp target teams distribute parallel for simd dist_schedule(static, 64) schedule(static, 1) is_device_ptr(grid)
  for (int y = 0; y < height; ++y) grid[cell(0, y, width)] = grid[cell(1, y, width)];
}

float change(const float *before, const float *after, long n) {
  float largest = 0;
#pragma omp target teams distribute parallel for reduction(max : largest) is_device_ptr(before, after)
  for (long i = 0; i < n; ++i) largest = __builtin_fmaxf(largest, __builtin_fabsf(after[i] - before[i]));
  return largest;
}
