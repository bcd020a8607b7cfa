// Half precision, bfloat16 and FP8.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

template <typename T> __device__ void arithmetic(T a, T b, T c, float *out) {
  T results[] = {__hadd_rn(a, b), __hsub_rn(a, b), __hmul_rn(a, b), __hfma(a, b, c), __hfma_sat(a, b, c), __hfma_relu(a, b, c),
                 -a, __habs(b), __hmax(a, b), __hmin_nan(a, c), hfloor(a), hrint(a), a < b ? a : c, T((int)a * 37)};
  for (int i = 0; i < 14; i++) out[14 * threadIdx.x + i] = results[i];
}

__global__ void half_arithmetic(const float *x, float *out) {
  arithmetic(__float2half_rz(x[threadIdx.x] * 40), __float2half_ru(x[threadIdx.x + 64] * 1e-4f), __float2half(x[threadIdx.x + 128]), out);
}

__global__ void bfloat_arithmetic(const float *x, float *out) {
  arithmetic(__float2bfloat16_rz(x[threadIdx.x] * 40), __float2bfloat16_rd(x[threadIdx.x + 64]), __double2bfloat16(x[threadIdx.x + 128] / 3.0), out);
}

__global__ void half_formulas(const float2 *x, float2 *out) {
  half2 a = __float22half2_rn(x[threadIdx.x]), b = __float22half2_rn(x[threadIdx.x + 32]), c = __float22half2_rn(x[threadIdx.x + 64]);
  out[2 * threadIdx.x] = __half22float2(a * b + c);
  out[2 * threadIdx.x + 1] = make_float2(a.x - b.y * c.x, a.y * c.y - b.x * b.x);
}

__global__ void paired_dot(const float2 *x, const float2 *y, int n, float2 *out) {
  half2 sum = __float2half2_rn(0);
  nv_bfloat162 wide = __float2bfloat162_rn(0);
  for (int i = threadIdx.x; i < n; i += 32) {
    sum = __hfma2(__float22half2_rn(x[i]), __float22half2_rn(y[i]), sum);
    wide = __hfma2(__float22bfloat162_rn(x[i]), __lowhigh2highlow(__float22bfloat162_rn(y[i])), wide);
  }
  for (int step = 16; step > 0; step /= 2) sum = __hadd2(sum, __shfl_xor_sync(0xffffffff, sum, step));
  out[3 * threadIdx.x] = __half22float2(sum);
  out[3 * threadIdx.x + 1] = __bfloat1622float2(wide);
  out[3 * threadIdx.x + 2] = __half22float2(__hgt2(sum, __float22half2_rn(x[threadIdx.x])));
}

__global__ void half_functions(const float *x, float *out) {
  half h = x[threadIdx.x] + 1.5f;
  nv_bfloat16 b = x[threadIdx.x] + 1.5f;
  float results[] = {hexp(h), hlog(h), hsin(h), hsqrt(h), hrcp(h), hexp2(h), __high2float(h2exp(__half2half2(h))), half(3) / h, hexp(b), hrsqrt(b), nv_bfloat16(3) / b};
  for (int i = 0; i < 11; i++) out[11 * threadIdx.x + i] = results[i];
}

__global__ void half_atomics(const unsigned char *x, half *bins, half2 *pairs, nv_bfloat16 *wide) {
  int v = x[threadIdx.x];
  atomicAdd(&bins[v % 6], half(v % 4));
  atomicAdd(&pairs[v % 3], __floats2half2_rn(1, -0.5f));
  atomicAdd(&wide[v % 8], nv_bfloat16(1));
}

__global__ void quantize_fp8(const float *x, unsigned char *codes, float *back) {
  float v = ldexpf(x[threadIdx.x], (int)threadIdx.x % 32 - 14);
  __nv_fp8_e4m3 narrow(v);
  __nv_fp8_e5m2 wide(v);
  codes[2 * threadIdx.x] = narrow.__x, codes[2 * threadIdx.x + 1] = wide.__x;
  back[2 * threadIdx.x] = float(narrow), back[2 * threadIdx.x + 1] = float(wide);
}
