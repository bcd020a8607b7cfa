#include <cuda_bf16.h>

extern "C" __global__ void saxpy(float a, const float *x, float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

// Gives numbers between -1 and 1, the same as peer/common.py does.
template <class T>
__device__ void fill(T *x, long long n, unsigned seed) {
  long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  unsigned h = i + seed;
  for (int round = 0; round < 3; round++) h = (h ^ h >> 16) * 0x45d9f3b;
  if (i < n) x[i] = (h >> 8) / 8388608.0f - 1;
}

extern "C" __global__ void noise(float *x, long long n, unsigned seed) { fill(x, n, seed); }
extern "C" __global__ void noise_bfloat16(__nv_bfloat16 *x, long long n, unsigned seed) { fill(x, n, seed); }
