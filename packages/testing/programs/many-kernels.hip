// 1,200 tiny kernels over a few helpers: the fixed cost of a function, and the time that LLVM's splitter takes to search.
#include "device.h"

template <int Kind> NOINLINE float activate(float value) { return value > Kind ? value : value * value / (Kind + 2); }

template <int Index> __global__ void apply(float *values) { values[item()] = activate<Index % 24>(values[item()] + Index); }

#define ONE(index) template __global__ void apply<index>(float *);
#define FIVE(part, index, step) part(index) part(index + step) part(index + 2 * step) part(index + 3 * step) part(index + 4 * step)
#define FOUR(index) ONE(index) ONE(index + 1) ONE(index + 2) ONE(index + 3)
#define TWELVE(index) FOUR(index) FOUR(index + 4) FOUR(index + 8)
#define SIXTY(index) FIVE(TWELVE, index, 12)
#define TWO_FORTY(index) SIXTY(index) SIXTY(index + 60) SIXTY(index + 120) SIXTY(index + 180)
TWO_FORTY(0) TWO_FORTY(240) TWO_FORTY(480) TWO_FORTY(720) TWO_FORTY(960)
