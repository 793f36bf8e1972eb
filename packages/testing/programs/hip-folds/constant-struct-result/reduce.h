#include "../device.h"
struct Settings { bool deterministic; int items; };
__device__ Settings get_settings();
template <class T, int BlockSize, bool Staged> __device__ T reduce_block(T value, bool is_partial, int count);
