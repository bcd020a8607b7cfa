// Floating point: exact operations, the math library, and kernels built on it.

#define ALL_ROUNDINGS(f, ...) f##_rn(__VA_ARGS__), f##_rz(__VA_ARGS__), f##_ru(__VA_ARGS__), f##_rd(__VA_ARGS__)

template <typename T, int N> __device__ void store(T *out, const T (&results)[N]) {
  for (int i = 0; i < N; i++) out[N * threadIdx.x + i] = results[i];
}

__global__ void rounded_floats(const float *x, float *out) {
  float a = x[threadIdx.x] * 1000, b = x[threadIdx.x + 64], c = x[threadIdx.x + 128];
  store(out, {ALL_ROUNDINGS(__fadd, a, b), ALL_ROUNDINGS(__fmul, a, b), ALL_ROUNDINGS(__fdiv, a, b), ALL_ROUNDINGS(__fmaf, a, b, c),
              ALL_ROUNDINGS(__fsqrt, fabsf(a)), ALL_ROUNDINGS(__frcp, a), ALL_ROUNDINGS(__int2float, __float_as_int(a)),
              ALL_ROUNDINGS(__double2float, a / 3.0), floorf(a), ceilf(a), truncf(a), rintf(a), roundf(a), fmodf(a, b),
              remainderf(a, b), copysignf(a, b), fdimf(a, b), ldexpf(a, -140), logbf(a), nextafterf(a, b), __saturatef(b)});
}

__global__ void rounded_doubles(const double *x, double *out) {
  double a = x[threadIdx.x] * 1000, b = x[threadIdx.x + 64], c = x[threadIdx.x + 128];
  int exponent;
  store(out, {ALL_ROUNDINGS(__dadd, a, b), ALL_ROUNDINGS(__dmul, a, b), ALL_ROUNDINGS(__ddiv, a, b), ALL_ROUNDINGS(__fma, a, b, c),
              ALL_ROUNDINGS(__dsqrt, fabs(a)), ALL_ROUNDINGS(__drcp, a), ALL_ROUNDINGS(__ll2double, __double_as_longlong(a)),
              floor(a), round(a), fmod(a, b), remainder(a, b), frexp(a, &exponent), (double)exponent, scalbn(a, -1060),
              (double)llrint(a), (double)(unsigned)fabs(a), (double)isfinite(a / 0)});
}

// The driver's compiler decides which of these products to fuse with a sum.
template <typename T> __device__ void formulas(const T *x, T *out) {
  T v[12];
  for (int i = 0; i < 12; i++) v[i] = x[threadIdx.x + 32 * i];
  T shared = v[8] * v[9];
  store<T>(out, {v[0] * v[1] - v[2], v[3] - v[4] * v[5], v[0] * v[3] - v[1] * v[2], v[4] * v[6] + v[5] * v[7], 1 - v[6] * v[6],
                 -(v[2] * v[7]) - v[0], shared - v[1], v[2] - shared, v[10] * v[11], -v[9] * v[5] - v[3], (v[1] - v[0]) * v[5] - (v[3] - v[2]) * v[4],
                 v[7] * v[7] - 4 * v[8] * v[10], sqrt(v[0] * v[0] + v[9] * v[9]) - v[11] * v[1], v[3] * v[8] / v[6] - v[2] * v[9],
                 ((v[11] * v[4] - T(0.3)) * v[4] + T(0.7)) * v[4] - 1, v[0] > 0 ? v[5] * v[10] - v[7] : v[6] - v[10] * v[2]});
}

__global__ void formulas_in_floats(const float *x, float *out) { formulas(x, out); }
__global__ void formulas_in_doubles(const double *x, double *out) { formulas(x, out); }

__global__ void lorenz(float3 *states, int steps) {
  float3 p = states[threadIdx.x];
  while (steps--) {
    float dx = 10 * (p.y - p.x), dy = p.x * (28 - p.z) - p.y, dz = p.x * p.y - 2.6667f * p.z;
    p.x += 0.01f * dx, p.y += 0.01f * dy, p.z += 0.01f * dz;
  }
  states[threadIdx.x] = p;
}

__global__ void gaussian_elimination(double *a, int n) {
  int row = threadIdx.x;
  a[row * n + row] += n;
  for (int k = 0; k < n; k++) {
    __syncthreads();
    if (row <= k) continue;
    double factor = a[row * n + k] / a[k * n + k];
    for (int j = k + 1; j < n; j++) a[row * n + j] -= factor * a[k * n + j];
  }
}

template <typename T> __device__ void elementary(T a, T *out) {
  T big = a * 50, size = fabs(big);
  store<T>(out, {exp(big), exp2(big), exp10(a), expm1(a), log(size), log2(size), log10(size), log1p(a), sin(big), cos(big), tan(big),
                 sin(big * T(1e20)), sinpi(big), cospi(big), asin(a), acos(a), atan(big), atan2(a, T(-0.3)), sinh(big), cosh(a), tanh(a),
                 asinh(big), acosh(size + 1), atanh(a), pow(size, a), cbrt(big), rsqrt(size), hypot(a, big)});
}

__global__ void elementary_floats(const float *x, float *out) { elementary(x[threadIdx.x], out); }
__global__ void elementary_doubles(const double *x, double *out) { elementary(x[threadIdx.x], out); }

__global__ void special_floats(const float *x, float *out) {
  float a = x[threadIdx.x], size = fabsf(a) * 10;
  store(out, {erff(a), erfcf(size), erfinvf(a), tgammaf(size), lgammaf(size + 3), normcdff(a), cyl_bessel_i0f(size), j0f(a)});
}

__global__ void special_doubles(const double *x, double *out) {
  double a = x[threadIdx.x], size = fabs(a) * 10;
  store(out, {erf(a), erfc(size), tgamma(size), normcdfinv(size / 10)});
}

__global__ void fast_intrinsics(const float *x, float *out) {
  float a = x[threadIdx.x];
  store(out, {__expf(a), __logf(a + 1.5f), __sinf(3 * a), __cosf(3 * a), __powf(a + 2, a), __fdividef(a, a + 3), __frsqrt_rn(a + 2)});
}

template <typename Combine> __device__ float across_block(float v, Combine combine) {
  __shared__ float warps[32];
  for (int step = 16; step > 0; step /= 2) v = combine(v, __shfl_xor_sync(0xffffffff, v, step));
  __syncthreads();
  if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = v;
  __syncthreads();
  v = warps[0];
  for (int i = 1; i < blockDim.x / 32; i++) v = combine(v, warps[i]);
  return v;
}

__device__ float block_sum(float v) { return across_block(v, [](float a, float b) { return a + b; }); }

__global__ void softmax(float *x, int width) {
  float *row = x + blockIdx.x * width, most = -1e30f, sum = 0;
  for (int i = threadIdx.x; i < width; i += blockDim.x) most = fmaxf(most, 8 * row[i]);
  most = across_block(most, [](float a, float b) { return fmaxf(a, b); });
  for (int i = threadIdx.x; i < width; i += blockDim.x) sum += row[i] = expf(8 * row[i] - most);
  sum = block_sum(sum);
  for (int i = threadIdx.x; i < width; i += blockDim.x) row[i] /= sum;
}

__global__ void layer_norm_gelu(float *x) {
  float *p = x + blockIdx.x * blockDim.x + threadIdx.x;
  float centred = *p - block_sum(*p) / blockDim.x;
  float v = centred * rsqrtf(block_sum(centred * centred) / blockDim.x + 1e-5f);
  *p = 0.5f * v * (1 + tanhf(0.7978846f * (v + 0.044715f * v * v * v)));
}

__global__ void gravity(const float4 *bodies, float3 *pulls, int n) {
  float4 self = bodies[threadIdx.x];
  float3 pull = {0, 0, 0};
  for (int i = 0; i < n; i++) {
    float4 other = bodies[i];
    float dx = other.x - self.x, dy = other.y - self.y, dz = other.z - self.z;
    float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 0.5f), force = other.w * inverse * inverse * inverse / n;
    pull.x += force * dx, pull.y += force * dy, pull.z += force * dz;
  }
  pulls[threadIdx.x] = pull;
}

__global__ void black_scholes(const double *x, double *prices) {
  double spot = 1 + x[threadIdx.x] / 2, years = 1.1 + x[threadIdx.x + 64], spread = 0.3 * sqrt(years);
  double d = (log(spot) + 0.065 * years) / spread;
  prices[threadIdx.x] = spot * normcdf(d) - exp(-0.02 * years) * normcdf(d - spread);
}

__global__ void fft(float2 *x) {
  __shared__ float2 points[128];
  int t = threadIdx.x;
  points[__brev(t) >> 25] = x[t];
  points[__brev(t + 64) >> 25] = x[t + 64];
  for (int half = 1; half < 128; half *= 2) {
    __syncthreads();
    int i = t / half * 2 * half + t % half;
    float s, c;
    sincospif(-(float)(t % half) / half, &s, &c);
    float2 u = points[i], v = points[i + half];
    v = make_float2(c * v.x - s * v.y, s * v.x + c * v.y);
    points[i] = make_float2(u.x + v.x, u.y + v.y);
    points[i + half] = make_float2(u.x - v.x, u.y - v.y);
  }
  __syncthreads();
  x[t] = points[t];
  x[t + 64] = points[t + 64];
}
