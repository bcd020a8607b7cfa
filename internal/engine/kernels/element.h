// The types of elements, and the wider ones in which they are summed.

typedef unsigned long long u64;
typedef long long i64;

struct Half { unsigned short bits; };
struct BFloat { unsigned short bits; };

template <class R>
struct __align__(2 * sizeof(R)) Complex {
  R re, im;
  __device__ void operator+=(Complex z) { re += z.re, im += z.im; }
  __device__ Complex operator*(Complex z) const { return {re * z.re - im * z.im, re * z.im + im * z.re}; }
};

template <class T>
__device__ T widen(T x) { return x; }
__device__ float widen(BFloat x) { return __uint_as_float((unsigned)x.bits << 16); }
__device__ float widen(Half x) {
  float f;
  asm("cvt.f32.f16 %0, %1;" : "=f"(f) : "h"(x.bits));
  return f;
}

template <class R>
__device__ R scaled(R x, double alpha) { return x * (R)alpha; }
template <class R>
__device__ Complex<R> scaled(Complex<R> z, double alpha) { return {z.re * (R)alpha, z.im * (R)alpha}; }

enum Narrowing { NONE, TO_HALF, TO_BFLOAT };

template <class T>
__device__ void store(char *to, i64 i, T x, int) { ((T *)to)[i] = x; }
__device__ void store(char *to, i64 i, float x, int narrowing) {
  unsigned bits = __float_as_uint(x);
  if (narrowing == NONE) {
    ((float *)to)[i] = x;
  } else if (narrowing == TO_HALF) {
    unsigned short half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(x));
    ((unsigned short *)to)[i] = half;
  } else {
    ((unsigned short *)to)[i] = x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  }
}
