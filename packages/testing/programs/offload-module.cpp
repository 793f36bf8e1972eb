// One kernel named after NAME, for HIP or OpenMP, without any header.
#define JOIN(prefix, name) prefix##name
#define KERNEL(name) JOIN(kernel_, name)

#ifdef __HIP__
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
extern "C" __attribute__((global)) void KERNEL(NAME)(float *out) { *out = 1; }
#else
extern "C" void KERNEL(NAME)(float *out) {
#pragma omp target map(out[:1])
  *out = 1;
}
#endif
