// Calls into libclc, which is the link's second input: much to read, little that stays, and work for the inliner.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define APPLY(name, T) \
  kernel void name##_##T(global T *values) { \
    global T *value = values + __builtin_amdgcn_workitem_id_x(); \
    value[0] = name(value[1]); \
  }
#define WIDTHS(name) APPLY(name, float) APPLY(name, float4) APPLY(name, double) APPLY(name, double4)

WIDTHS(sin) WIDTHS(tan) WIDTHS(acos) WIDTHS(atanh) WIDTHS(cbrt) WIDTHS(cosh) WIDTHS(erf) WIDTHS(erfc)
WIDTHS(expm1) WIDTHS(log1p) WIDTHS(lgamma) WIDTHS(tgamma) WIDTHS(sinpi) WIDTHS(normalize)
