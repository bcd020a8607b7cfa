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

  // locate returns where step i of the loops [first, end) is. The first is the fastest.
  __device__ __forceinline__ Offsets locate(int first, int end, u64 i) const {
    Offsets o = {0, 0, 0};
#pragma unroll 1
    for (int k = first; k < end - 1; k++) {
      u64 outer = __umul64hi(i, list[k].magic) >> (int)list[k].shift;
      i64 inner = i - outer * list[k].extent;
      o.to += inner * list[k].to, o.a += inner * list[k].a, o.b += inner * list[k].b;
      i = outer;
    }
    o.to += i * list[end - 1].to, o.a += i * list[end - 1].a, o.b += i * list[end - 1].b;
    return o;
  }
};
