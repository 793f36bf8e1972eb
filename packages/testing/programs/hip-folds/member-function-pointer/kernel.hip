// A kernel passes a constant pointer to a member function without LDS. LLVM makes the call direct, so the kernel does
// not get the tile of Image::blur.
// Real result (LLVM 22, full LTO at -O3, gfx90a): the link succeeds, and transform has 32768 bytes of LDS.
#include "../device.h"

struct Image {
  float gain;
  __device__ float blur(float value);
  __device__ float amplify(float value);
};
__device__ float apply(Image &image, float (Image::*member)(float), float value);

extern "C" __global__ void transform(float *data, int count) {
  __shared__ float input[8192];
  const int thread = get_thread_index();
  input[thread] = data[thread];
  __syncthreads();
  float value = input[thread ^ 2];
  Image image{value};
  value = apply(image, &Image::amplify, value);
  data[thread] = value;
}

extern "C" __global__ void blur_or_amplify(float *data, int blurs) {
  Image image{data[0]};
  data[get_thread_index()] = apply(image, blurs ? &Image::blur : &Image::amplify, data[1]);
}
