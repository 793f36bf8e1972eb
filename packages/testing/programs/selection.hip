// Many guarded items carried through loops and barriers, as block-wide sorts and scans have: many blocks and many phis.
#include "device.h"

template <class T, int Items> __global__ void merge_passes(T *keys, int *values, u32 count, int passes) {
  __shared__ T tile[256 * 8];
  T key[Items];
  int value[Items];
  UNROLL for (int i = 0; i < Items; ++i) key[i] = 0, value[i] = 0;
  UNROLL for (int i = 0; i < Items; ++i) if (lane() + i * 256 < count) key[i] = keys[lane() + i * 256];
  UNROLL for (int i = 0; i < Items; ++i) if (lane() + i * 256 < count) value[i] = values[lane() + i * 256];
  for (int pass = 0; pass < passes; ++pass) {
    UNROLL for (int i = 0; i < Items; ++i) if (value[i] >> pass & 1) tile[value[i] & 2047] = key[i];
    barrier();
    UNROLL for (int i = 0; i < Items; ++i) {
      if (lane() + i * 256 >= count || tile[lane() + i] >= key[i]) continue;
      key[i] = tile[lane() + i];
      value[i] = __atomic_exchange_n(&values[value[(i + 1) % Items]], value[i], __ATOMIC_RELAXED);
    }
    barrier();
  }
  UNROLL for (int i = 0; i < Items; ++i) if (lane() + i * 256 < count) keys[value[i]] = key[i];
}

template <class T, int Items> __global__ void compact(const T *from, T *to, u32 *cursor, u32 count, T threshold) {
  T held[Items];
  u32 place[Items], total = 0;
  UNROLL for (int i = 0; i < Items; ++i) held[i] = item() * Items + i < count ? from[item() * Items + i] : T();
  UNROLL for (int i = 0; i < Items; ++i) place[i] = total, total += held[i] > threshold;
  u32 sum = total;
  UNROLL for (int step = 1; step < 64; step *= 2) sum += lane() % 64 >= step ? from_lane(sum, lane() - step) : 0;
  const u32 base = from_lane(lane() % 64 == 63 ? __atomic_fetch_add(cursor, sum, __ATOMIC_RELAXED) : 0, 63);
  UNROLL for (int i = 0; i < Items; ++i) if (held[i] > threshold) to[base + sum - total + place[i]] = held[i];
}

#define BOTH(T, Items) \
  template __global__ void merge_passes<T, Items>(T *, int *, u32, int); \
  template __global__ void compact<T, Items>(const T *, T *, u32 *, u32, T);
#define SIZES(T) BOTH(T, 2) BOTH(T, 7) BOTH(T, 15) BOTH(T, 32) BOTH(T, 64)
SIZES(char) SIZES(short) SIZES(int) SIZES(float) SIZES(u64) SIZES(double)
