// Loops over the axes of tensors.

typedef unsigned long long u64;
typedef long long i64;

enum { MOST_AXES = 48, BLOCK = 256 };

struct Loop {
  i64 extent, to, a, b;  // The strides are in elements.
  u64 magic, shift;      // for dividing by the extent
};

struct Offsets {
  i64 to, a, b;
};

struct Loops {
  i64 rank;
  Loop list[MOST_AXES];

  // locate finds N steps of the loops [first, end), of which the first is the fastest. They
  // are step apart, from i.
  template <int N>
  __device__ __forceinline__ void locate(Offsets (&o)[N], int first, int end, u64 i, u64 step) const {
    u64 rest[N];
#pragma unroll
    for (int n = 0; n < N; n++) o[n] = {0, 0, 0}, rest[n] = i + n * step;
#pragma unroll 1
    for (int k = first; k < end - 1; k++) {
#pragma unroll
      for (int n = 0; n < N; n++) {
        u64 outer = __umul64hi(rest[n], list[k].magic) >> (int)list[k].shift;
        advance(o[n], k, rest[n] - outer * list[k].extent);
        rest[n] = outer;
      }
    }
#pragma unroll
    for (int n = 0; n < N; n++) advance(o[n], end - 1, rest[n]);
  }

  __device__ __forceinline__ Offsets locate(int first, int end, u64 i) const {
    Offsets o[1];
    locate(o, first, end, i, 0);
    return o[0];
  }

  __device__ __forceinline__ void advance(Offsets &o, int k, i64 steps) const {
    o.to += steps * list[k].to, o.a += steps * list[k].a, o.b += steps * list[k].b;
  }
};
