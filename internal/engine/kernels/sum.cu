// Sums of one tensor, or of the product of two, over some of their axes.

#include "axis.h"
#include "element.h"

struct Sum {
  char *to;
  const char *a, *b;  // b may be null.
  double alpha;
  i64 results, terms, kept;  // The loops before kept go over the results, the others over the terms.
  int laneBits;              // the logarithm of the threads that share a result
  int lanesAdjoin;           // Neighbouring threads take neighbouring terms, not results.
  i64 narrowing;
  Loops loops;
};

// The blocks of one blockIdx.y add their share of the terms, into a set of results of their own.
template <class T, class S>
__device__ __forceinline__ void sum(const Sum &s) {
  __shared__ S partial[BLOCK];
  int lanes = 1 << s.laneBits, slots = BLOCK >> s.laneBits, t = threadIdx.x;
  int lane = s.lanesAdjoin ? t & (lanes - 1) : t >> (8 - s.laneBits), slot = s.lanesAdjoin ? t >> s.laneBits : t & (slots - 1);
  i64 result = (i64)blockIdx.x * slots + slot, step = (i64)gridDim.y * lanes;
  Offsets at = s.loops.locate(0, s.kept, result);
  const T *a = (const T *)s.a + at.a, *b = (const T *)s.b + at.b;
  S total = {};
  if (result < s.results) {
    i64 i = (i64)blockIdx.y * lanes + lane;
    for (; i + 3 * step < s.terms; i += 4 * step) {  // Four loads are under way at once.
      Offsets o[4];
      S x[4];
      s.loops.locate(o, s.kept, s.loops.rank, i, step);
#pragma unroll
      for (int k = 0; k < 4; k++) x[k] = widen(a[o[k].a]);
      if (s.b) {
#pragma unroll
        for (int k = 0; k < 4; k++) x[k] = x[k] * widen(b[o[k].b]);
      }
      x[0] += x[1], x[2] += x[3], x[0] += x[2], total += x[0];
    }
#pragma unroll 1
    for (; i < s.terms; i += step) {
      Offsets o = s.loops.locate(s.kept, s.loops.rank, i);
      total += s.b ? widen(a[o.a]) * widen(b[o.b]) : widen(a[o.a]);
    }
  }
  for (int half = lanes / 2; half > 0; half /= 2) {
    if (lane >= half && lane < 2 * half) partial[t] = total;
    __syncthreads();
    if (lane < half) total += partial[t + (s.lanesAdjoin ? half : half * slots)];
  }
  if (lane == 0 && result < s.results) store(s.to, at.to + blockIdx.y * s.results, scaled(total, s.alpha), s.narrowing);
}

// few is for many results with few terms each. A thread makes four of them.
template <class T, class S>
__device__ __forceinline__ void few(const Sum &s) {
  Offsets at[4];
  S total[4] = {};
  i64 first = blockIdx.x * (4LL * BLOCK) + threadIdx.x, left = s.results - first;
  s.loops.locate(at, 0, s.kept, first, BLOCK);
#pragma unroll
  for (int k = 0; k < 4; k++) {
    if (k * BLOCK >= left) at[k].a = at[k].b = 0;
  }
#pragma unroll 1
  for (int i = 0; i < s.terms; i++) {
    Offsets o = s.loops.locate(s.kept, s.loops.rank, i);
    S x[4];
#pragma unroll
    for (int k = 0; k < 4; k++) x[k] = widen(((const T *)s.a + o.a)[at[k].a]);
    if (s.b) {
#pragma unroll
      for (int k = 0; k < 4; k++) x[k] = x[k] * widen(((const T *)s.b + o.b)[at[k].b]);
    }
#pragma unroll
    for (int k = 0; k < 4; k++) total[k] += x[k];
  }
#pragma unroll
  for (int k = 0; k < 4; k++) {
    if (k * BLOCK < left) store(s.to, at[k].to, scaled(total[k], s.alpha), s.narrowing);
  }
}

#define KERNELS(NAME, T, S)                                                              \
  extern "C" __global__ __launch_bounds__(BLOCK) void sum_##NAME(Sum s) { sum<T, S>(s); } \
  extern "C" __global__ __launch_bounds__(BLOCK) void few_##NAME(Sum s) { few<T, S>(s); }

KERNELS(f16, Half, float)
KERNELS(bf16, BFloat, float)
KERNELS(f32, float, float)
KERNELS(f64, double, double)
KERNELS(c64, Complex<float>, Complex<float>)
KERNELS(c128, Complex<double>, Complex<double>)
