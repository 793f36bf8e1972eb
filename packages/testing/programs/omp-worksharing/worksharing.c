// The constructs that code ported from the host brings along: schedules, sections, tasks, locks and masked regions.
#include <omp.h>

void uneven(int *steps, int n) {
#pragma omp target teams distribute parallel for schedule(dynamic, 4) is_device_ptr(steps)
  for (int i = 0; i < n; ++i)
    for (int value = i + 1; value != 1; value = value % 2 ? 3 * value + 1 : value / 2) ++steps[i];
}

void two_jobs(float *x, float *y, int n) {
#pragma omp target is_device_ptr(x, y)
#pragma omp parallel sections
  {
#pragma omp section
    for (int i = 0; i < n; ++i) x[i] = 0;
#pragma omp section
    for (int i = 0; i < n; ++i) y[i] = 1;
  }
}

void announce(int *out) {
#pragma omp target teams is_device_ptr(out)
  {
    int width;
#pragma omp parallel
    {
#pragma omp master
      width = omp_get_num_threads();
#pragma omp barrier
      out[omp_get_thread_num()] = width;
    }
  }
}

void deferred(int *out, int n) {
#pragma omp target is_device_ptr(out)
  {
    for (int i = 0; i < n; ++i) {
#pragma omp task firstprivate(i)
      out[i] = i * i;
    }
#pragma omp taskwait
  }
}

void flushed(volatile int *flag) {
#pragma omp target parallel num_threads(32) is_device_ptr(flag)
  {
    flag[omp_get_thread_num()] = omp_in_parallel();
#pragma omp flush
  }
}
