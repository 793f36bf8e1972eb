// Working memory whose size or owner only the runtime knows, and a kernel that does without the runtime.
#include <omp.h>

#pragma omp declare target
void *llvm_omp_target_dynamic_shared_alloc(void);

static int depth(const int *parents, int node, int *visits) {
  int own = ++*visits;
  return parents[node] < 0 ? 0 : 1 + depth(parents, parents[node], &own);
}
#pragma omp end declare target

void reverse_blocks(float *x, int blocks) {
#pragma omp target teams distribute ompx_dyn_cgroup_mem(1024) is_device_ptr(x)
  for (int b = 0; b < blocks; ++b) {
    float *staged = llvm_omp_target_dynamic_shared_alloc();
#pragma omp parallel for
    for (int i = 0; i < 256; ++i) staged[i] = x[b * 256 + i];
#pragma omp parallel for
    for (int i = 0; i < 256; ++i) x[b * 256 + i] = staged[255 - i];
  }
}

void depths(const int *parents, int *out, int n) {
#pragma omp target teams distribute parallel for is_device_ptr(parents, out)
  for (int i = 0; i < n; ++i) {
    int visits = 0;
    out[i] = depth(parents, i, &visits);
  }
}

void sized_at_run_time(double *x, int n) {
#pragma omp target teams is_device_ptr(x)
  {
    double copy[n];
#pragma omp parallel for
    for (int i = 0; i < n; ++i) copy[i] = x[n - 1 - i];
    x[0] = copy[n / 2];
  }
}

void bare(int *out) {
#pragma omp target teams ompx_bare num_teams(4) thread_limit(64) is_device_ptr(out)
  out[0] = 1;
}
