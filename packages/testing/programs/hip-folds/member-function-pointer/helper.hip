// The callee of kernel.hip, whose header states the real result.
#include "../device.h"

struct Image {
  float gain;
  __device__ float blur(float value);
  __device__ float amplify(float value);
};
__device__ float apply(Image &image, float (Image::*member)(float), float value);

__device__ float Image::blur(float value) {
  __shared__ float tile[12288];
  const int thread = get_thread_index();
  tile[thread] = value;
  __syncthreads();
  return value + tile[thread ^ 1];
}

__device__ float Image::amplify(float value) { return value * gain; }

__device__ float apply(Image &image, float (Image::*member)(float), float value) { return (image.*member)(value); }
