#pragma omp declare target
int cell(int x, int y, int width) { return y * width + x; }

float limited(float left, float middle, float right) {
  float slope = (right - left) / 2;
  return (middle - left) * (right - middle) > 0 ? middle + slope : middle;
}

void split(float value, float *whole, float *rest) {
  *whole = __builtin_floorf(value);
  *rest = value - *whole;
}
#pragma omp end declare target
