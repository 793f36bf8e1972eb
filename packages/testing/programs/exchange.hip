// A kernel and the library function that it calls. Each macro selects one part, or one way to get the library wrong.
#ifdef __HIP__
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
#else
#define __device__
#define __shared__ static
#endif

#ifndef VALUE
#define VALUE float
#endif
#ifndef LINKAGE
#define LINKAGE
#endif
#ifndef COUNT
#define COUNT 256
#endif

#ifdef LIBRARY
LINKAGE __device__ float exchange(VALUE value, int index) {
  __shared__ float tile[COUNT];
  tile[index] = value;
  return tile[index ^ 1];
}
#else
__device__ float exchange(float value, int index);
#endif

#ifdef KERNEL
extern "C" __global__ void KERNEL(float *out, int index) { out[index] = exchange(out[0], index); }
#endif

#ifdef GUARDED_CALLER
__device__ bool is_enabled();
extern "C" __global__ void clear(float *out) { *out = is_enabled() ? exchange(*out, 0) : 0; }
#endif

#ifdef SWITCH
__device__ bool is_enabled() { return false; }
#endif
