// Hashes, long multiplication and index arithmetic: long integer chains with few live values.
#include "device.h"

template <class T> INLINE T rotate(T value, int by) { return value << by | value >> (8 * sizeof(T) - by); }

template <class T, int Rounds> __global__ void stream_cipher(T *blocks) {
  T x[16];
  UNROLL for (int i = 0; i < 16; ++i) x[i] = blocks[item() * 16 + i];
  UNROLL for (int round = 0; round < Rounds; ++round) UNROLL for (int i = 0; i < 4; ++i) {
    const int skew = round % 2;
    T &a = x[i], &b = x[4 + (i + skew) % 4], &c = x[8 + (i + 2 * skew) % 4], &d = x[12 + (i + 3 * skew) % 4];
    a += b, d = rotate(d ^ a, 16), c += d, b = rotate(b ^ c, 12);
    a += b, d = rotate(d ^ a, 8), c += d, b = rotate(b ^ c, 7);
  }
  UNROLL for (int i = 0; i < 16; ++i) blocks[item() * 16 + i] += x[i];
}

template <int Limbs> __global__ void long_product(const u32 *left, const u32 *right, u32 *product) {
  u32 sum[2 * Limbs] = {};
  UNROLL for (int i = 0; i < Limbs; ++i) {
    u64 carry = 0;
    UNROLL for (int j = 0; j < Limbs; ++j) {
      carry += u64(left[item() * Limbs + i]) * right[item() * Limbs + j] + sum[i + j];
      sum[i + j] = carry, carry >>= 32;
    }
    sum[i + Limbs] = carry;
  }
  UNROLL for (int i = 0; i < 2 * Limbs; ++i) product[item() * 2 * Limbs + i] = sum[i];
}

template <class T, int Rank> __global__ void permute(const float *from, float *to, const T *sizes, const T *strides) {
  T rest = item(), offset = 0;
  UNROLL for (int axis = 0; axis < Rank; ++axis) offset += rest % sizes[axis] * strides[axis], rest /= sizes[axis];
  to[item()] = from[offset];
}

template <class T, int Items> __global__ void sort_wave(T *keys) {
  T key[Items];
  UNROLL for (int i = 0; i < Items; ++i) key[i] = keys[item() * Items + i];
  UNROLL for (int size = 1; size <= 6; ++size) UNROLL for (int step = 5; step >= 0; --step) UNROLL for (int i = 0; i < Items; ++i) {
    if (step >= size) continue;
    const T other = from_lane(key[i], lane() ^ 1 << step);
    if ((other < key[i]) == ((lane() >> size ^ lane() >> step) & 1)) key[i] = other;
  }
  UNROLL for (int i = 0; i < Items; ++i) keys[item() * Items + i] = key[i];
}

#define CIPHER(T, Rounds) template __global__ void stream_cipher<T, Rounds>(T *);
#define PRODUCT(Limbs) template __global__ void long_product<Limbs>(const u32 *, const u32 *, u32 *);
#define PERMUTE(T, Rank) template __global__ void permute<T, Rank>(const float *, float *, const T *, const T *);
#define SORT(T, Items) template __global__ void sort_wave<T, Items>(T *);
CIPHER(u32, 8) CIPHER(u32, 20) CIPHER(u32, 120) CIPHER(u64, 12) CIPHER(u64, 48)
PRODUCT(4) PRODUCT(8) PRODUCT(16) PRODUCT(24)
PERMUTE(u32, 3) PERMUTE(int, 12) PERMUTE(u64, 2) PERMUTE(long, 6) PERMUTE(u64, 16)
SORT(int, 2) SORT(float, 8) SORT(u64, 4) SORT(double, 16)
