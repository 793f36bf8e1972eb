// The few names of HIP that the example uses, so that clang alone compiles it, without ROCm.
#pragma once

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __noinline__ __attribute__((noinline))

struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);

constexpr int kBlock = 256;

__device__ inline int lane() { return __builtin_amdgcn_workitem_id_x(); }
__device__ inline int cell() { return __builtin_amdgcn_workgroup_id_x() * kBlock + lane(); }

__device__ inline void __syncthreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

using Callback = float (*)(float);

__device__ float block_sum(float value);
__device__ float block_max(float value);
