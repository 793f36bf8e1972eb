// Guarded loads, searches, atomics and an interpreter: many small blocks, divergent branches and loops.
#include "device.h"

template <class T, int Radius> __global__ void stencil(const T *from, T *to, const T *weights, int width, int height) {
  const int x = item() % width, y = item() / width;
  T sum = 0;
  UNROLL for (int dy = -Radius; dy <= Radius; ++dy) UNROLL for (int dx = -Radius; dx <= Radius; ++dx)
    if (u32(x + dx) < width && u32(y + dy) < height) sum += weights[dx * dx + dy * dy] * from[(y + dy) * width + x + dx];
  to[item()] = sum;
}

template <class T, int Items> __global__ void bin(const T *values, const T *edges, T *totals, int bins, u32 count) {
  __shared__ T local[1024];
  UNROLL for (int i = 0; i < Items; ++i) {
    if (item() * Items + i >= count) continue;
    const T value = values[item() * Items + i];
    int low = 0, high = bins;
    while (low < high) edges[(low + high) / 2] < value ? low = (low + high) / 2 + 1 : high = (low + high) / 2;
    __atomic_fetch_add(&local[low], value, __ATOMIC_RELAXED);
  }
  barrier();
  for (int i = lane(); i < bins; i += 256) __atomic_fetch_add(&totals[i], local[i], __ATOMIC_RELAXED);
}

template <class T, int Items> __global__ void transpose(const T *from, T *to, const u32 *ranks, u32 count) {
  __shared__ T tile[256 * Items];
  T held[Items];
  UNROLL for (int i = 0; i < Items; ++i) held[i] = item() + i * 256 < count ? from[item() + i * 256] : T();
  UNROLL for (int pass = 0; pass < 4; ++pass) {
    UNROLL for (int i = 0; i < Items; ++i) tile[ranks[(pass * Items + i) * 256 + lane()]] = held[i];
    barrier();
    UNROLL for (int i = 0; i < Items; ++i) held[i] += tile[lane() * Items + i];
    barrier();
  }
  UNROLL for (int i = 0; i < Items; ++i) if (item() + i * 256 < count) to[item() + i * 256] = held[i];
}

template <int Code> NOINLINE float service(float *stack, float top) { return stack[Code] = top * Code + stack[Code + 1]; }

template <int Code> INLINE void execute(int code, float *stack, int &depth, float &top) {
  if (code == Code) {
    if constexpr (Code % 4 == 0) stack[depth++] = top, top = Code;
    if constexpr (Code % 4 == 1) top = top / Code + stack[--depth];
    if constexpr (Code % 4 == 2) while (top > Code) top = top * 0.5f - stack[depth - 1];
    if constexpr (Code % 4 == 3) top = service<Code>(stack, top);
  } else if constexpr (Code > 0) execute<Code - 1>(code, stack, depth, top);
}

template <int Codes> __global__ void interpret(const int *program, float *results) {
  float stack[256], top = 0;
  int depth = 0;
  for (const int *next = program + item(); *next >= 0; ++next) execute<Codes>(*next, stack, depth, top);
  results[item()] = top;
}

#define STENCIL(T, Radius) template __global__ void stencil<T, Radius>(const T *, T *, const T *, int, int);
#define BIN(T, Items) template __global__ void bin<T, Items>(const T *, const T *, T *, int, u32);
#define TRANSPOSE(T, Items) template __global__ void transpose<T, Items>(const T *, T *, const u32 *, u32);
#define INTERPRET(Codes) template __global__ void interpret<Codes>(const int *, float *);
STENCIL(float, 1) STENCIL(float, 3) STENCIL(float, 7) STENCIL(double, 2) STENCIL(double, 5) STENCIL(short, 4)
BIN(int, 2) BIN(int, 16) BIN(float, 8) BIN(float, 40) BIN(double, 12) BIN(u64, 24)
TRANSPOSE(char, 16) TRANSPOSE(short, 8) TRANSPOSE(int, 4) TRANSPOSE(int, 32) TRANSPOSE(double, 12) TRANSPOSE(u64, 24)
INTERPRET(8) INTERPRET(40) INTERPRET(160)
