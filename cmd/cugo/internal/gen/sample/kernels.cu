// Größen → 中文: a comment need not be ASCII.
#include <cfloat>
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <math.h>

#include "particle.h"

// y = a x + y, for n elements.
extern "C" __global__ void saxpy(real a, const float *__restrict__ x, float *__restrict__ y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

__global__ void numbers(double *out, bool b, char c, signed char i8, unsigned char u8, short i16, unsigned short u16,
                        int i32, unsigned u32, int64_t i64, size_t u64, float f32, double f64, Phase phase, Sign sign) {
  double all[] = {double(b),   double(c),   double(i8),  double(u8), double(i16), double(u16),   double(i32),
                  double(u32), double(i64), double(u64), f32,        f64,         double(phase), double(sign), BIAS};
  for (double x : all) *out++ = x;
}

__global__ void vectors(float *out, half h, __nv_bfloat16 b, half2 pair, float3 f, uchar4 u, dim3 d, cuComplex z,
                        const int2 *list, const float (*rows)[3]) {
  float all[] = {h, __bfloat162float(b), pair.y, f.z, float(u.w), float(d.y), z.y, float(list[1].x), rows[1][2]};
  for (float x : all) *out++ = x;
}

namespace physics {
/*
 * Adds delta to each particle.
 */
__global__ void nudge(Particle *particles, const Particle delta) {
  Particle &p = particles[threadIdx.x];
  p.tag += delta.tag, p.mass += delta.mass, p.velocity.w += delta.velocity.w, p.phase = delta.phase;
  p.cell[1][2] += delta.cell[1][2], p.alive = delta.alive, p.radius += delta.radius;
}

// No code needs the layout of these.
struct Untouched {
  char first;
  long long second;
};
struct Declared;

__global__ void size_of(int *out, const Untouched *, Declared *) { *out = sizeof(Untouched); }
}  // namespace physics

template <class T>
struct Span {
  T *data;
  int size;
};

// Sums a span, and those in a list.
__global__ void sum(float *out, Span<float> first, const Span<float> *rest, float *const *last) {
  *out = **last;
  for (int i = 0; i < first.size; i++) *out += first.data[i];
  for (int i = 0; i < rest->size; i++) *out += rest->data[i];
}

// Multiplies by N.
template <class T, int N>
__global__ void scale(T *x) {
  x[threadIdx.x] *= N;
}

__global__ void fill(int *x, int value) { x[threadIdx.x] = value; }
__global__ void fill(float *x, float value) { x[threadIdx.x] = fminf(value, FLT_MAX); }

namespace {
// Its names are ones that Go or the launcher has a use for.
__global__ void close(int *type, int s, int cfg, int k, int range, const void *cuda) {
  *type = s * 1000 + cfg * 100 + k * 10 + range + (cuda ? *(const int *)cuda : -50000);
}
}  // namespace
