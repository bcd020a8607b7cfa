// Sums of the product of two tensors, a tile at a time.
//
// A tile is a box with a side along every axis. A block copies the tile's part of each input
// to shared memory in that input's own order, and makes the tile's results in theirs. So
// neighbouring threads touch neighbouring memory in all three tensors, however their axes
// are permuted. No tile passes the end of an axis: the last is moved back to overlap the one
// before it, and the results in the overlap are written twice, with the same bits.

#include "element.h"

enum { BLOCK = 256 };

enum { SHARED_BYTES = 36 << 10, MOST_DIGITS = 8, MOST_SLOTS = 32, MOST_RESULTS = 16, MOST_TILINGS = 30, GROUP = 4 };

// A Position is a distance in one tensor and in the two inputs' shared copies, in bytes.
struct Position {
  i64 global;
  int shared[2];
};

// A Digit is an axis of a tile along which threads differ.
struct Digit {
  unsigned extent, magic;
  Position stride;
};

// A Spread shares one tensor's part of a tile among threads. Each of them takes the elements
// at its own position plus that of each slot. Slots are taken a GROUP at a time, and those that
// only fill a group repeat others.
struct Spread {
  i64 threads;
  int rank, slots;
  Digit digits[MOST_DIGITS];
  Position slot[MOST_SLOTS];

  // locate returns a thread's position, and leaves in t what its digits do not use.
  __device__ __forceinline__ Position locate(unsigned &t) const {
    Position p = {};
#pragma unroll 1
    for (int k = 0; k < rank; k++) {
      unsigned outer = t * digits[k].magic >> 16, digit = t - outer * digits[k].extent;
      const Position &stride = digits[k].stride;
      p.global += digit * stride.global, p.shared[0] += digit * stride.shared[0], p.shared[1] += digit * stride.shared[1];
      t = outer;
    }
    return p;
  }
};

// A Tiling is an axis that takes several tiles.
struct Tiling {
  unsigned tiles, magic, shift, side;
  i64 last;      // where the last tile starts
  i64 to, a, b;  // The strides are in bytes.
  i64 term;      // the stride of a summed axis among a tile's terms

  // next takes this axis's digit from i, and returns where its tile would start if none were moved back.
  __device__ __forceinline__ i64 next(unsigned &i) const {
    unsigned outer = __umulhi(i, magic) >> shift, digit = i - outer * tiles;
    i = outer;
    return (u64)digit * side;
  }
};

// A Copy is an input's part of a tile in shared memory. It is a matrix, with a row of the given
// width for each term. The other fields are in bytes.
struct Copy {
  int start, termStride, elementStride, width;
};

struct Product {
  char *to;
  const char *from[2];
  double alpha;
  i64 partBytes;      // The blocks of each blockIdx.y write a set of results of their own.
  int kept, rank;     // The tilings before kept go over the results, and the others over the terms.
  int steps, terms;   // Each result sums so many tiles, with so many terms in each.
  int laneBits;       // the logarithm of the threads, or lanes, that share a result
  int square;         // The result's slots are GROUP rows of the first input by GROUP columns of the second.
  i64 narrowing;
  Copy copies[2];
  Spread inputs[2], results;
  Tiling tilings[MOST_TILINGS];
};

template <class S>
__device__ __forceinline__ S &at(char *shared, int offset) { return *(S *)(shared + offset); }

// stage copies a thread's elements of one input to shared memory, with many loads under way at once.
template <class T, class S>
__device__ __forceinline__ void stage(const Spread &s, int input, const char *from, char *shared) {
  enum { AT_ONCE = 16 };
#pragma unroll
  for (int first = 0; first < MOST_SLOTS; first += AT_ONCE) {
    if (first >= s.slots) break;
    T x[AT_ONCE];
#pragma unroll
    for (int g = 0; g < AT_ONCE; g += GROUP) {
      if (first + g >= s.slots) break;
#pragma unroll
      for (int k = g; k < g + GROUP; k++) x[k] = *(const T *)(from + s.slot[first + k].global);
    }
#pragma unroll
    for (int g = 0; g < AT_ONCE; g += GROUP) {
      if (first + g >= s.slots) break;
#pragma unroll
      for (int k = g; k < g + GROUP; k++) at<S>(shared, s.slot[first + k].shared[input]) = widen(x[k]);
    }
  }
}

// forget zeroes the terms that a tile shares with the one before it, which are its first few
// along a summed axis. It does so in both inputs, since zero times infinity is not zero.
template <class S>
__device__ __forceinline__ void forget(const Product &p, unsigned step, char *shared) {
#pragma unroll 1
  for (int k = p.kept; k < p.rank; k++) {
    const Tiling &axis = p.tilings[k];
    i64 few = axis.next(step) - axis.last;
    if (few <= 0) continue;
    unsigned run = few * axis.term, period = axis.side * axis.term, terms = p.terms / period * run;
#pragma unroll 1
    for (int input = 0; input < 2; input++) {
      const Copy &c = p.copies[input];
#pragma unroll 1
      for (unsigned i = threadIdx.x; i < terms * c.width; i += BLOCK) {
        unsigned term = i / c.width;
        at<S>(shared, c.start + (term / run * period + term % run) * c.termStride + i % c.width * c.elementStride) = {};
      }
    }
  }
}

// accumulate adds a lane's share of a tile's terms to a thread's totals.
template <class S>
__device__ __forceinline__ void accumulate(const Product &p, S (&total)[MOST_RESULTS], char *a, char *b, int lane) {
  const Position *slot = p.results.slot;
  int stepA = p.copies[0].termStride << p.laneBits, stepB = p.copies[1].termStride << p.laneBits;
  int terms = (p.terms - 1 - lane >> p.laneBits) + 1;
  if (p.square) {
#pragma unroll 1
    for (int i = 0; i < terms; i++, a += stepA, b += stepB) {
      S x[GROUP], y[GROUP];
#pragma unroll
      for (int k = 0; k < GROUP; k++) x[k] = at<S>(a, slot[k * GROUP].shared[0]), y[k] = at<S>(b, slot[k].shared[1]);
#pragma unroll
      for (int k = 0; k < MOST_RESULTS; k++) total[k] += x[k / GROUP] * y[k % GROUP];
    }
  } else if (p.results.slots == 1) {
#pragma unroll 4
    for (int i = 0; i < terms; i++, a += stepA, b += stepB) total[0] += at<S>(a, 0) * at<S>(b, 0);
  } else {
#pragma unroll 1
    for (int i = 0; i < terms; i++, a += stepA, b += stepB) {
#pragma unroll
      for (int g = 0; g < MOST_RESULTS; g += GROUP) {
        if (g >= p.results.slots) break;
#pragma unroll
        for (int k = g; k < g + GROUP; k++) total[k] += at<S>(a, slot[k].shared[0]) * at<S>(b, slot[k].shared[1]);
      }
    }
  }
}

// gather adds the totals of all lanes into those of the first.
template <class S>
__device__ __forceinline__ void gather(const Product &p, S (&total)[MOST_RESULTS], S *shared, int lane) {
#pragma unroll 1
  for (int half = 1 << p.laneBits >> 1; half > 0; half /= 2) {
    __syncthreads();
    if (lane >= half && lane < 2 * half) {
      S *partial = shared + threadIdx.x - half * (int)p.results.threads;
#pragma unroll
      for (int k = 0; k < MOST_RESULTS; k++) {
        if (k == 1 && p.results.slots == 1) break;
        partial[k * BLOCK / 2] = total[k];
      }
    }
    __syncthreads();
    if (lane < half) {
#pragma unroll
      for (int k = 0; k < MOST_RESULTS; k++) {
        if (k == 1 && p.results.slots == 1) break;
        total[k] += shared[k * BLOCK / 2 + threadIdx.x];
      }
    }
  }
}

template <class T, class S>
__device__ __forceinline__ void product(const Product &p) {
  __shared__ S room[SHARED_BYTES / sizeof(S)];
  char *shared = (char *)room;
  unsigned spareA = threadIdx.x, spareB = threadIdx.x, lane = threadIdx.x, tile = blockIdx.x;
  Position a = p.inputs[0].locate(spareA), b = p.inputs[1].locate(spareB), result = p.results.locate(lane);
  char *to = p.to + blockIdx.y * p.partBytes + result.global;
#pragma unroll 1
  for (int k = 0; k < p.kept; k++) {
    const Tiling &axis = p.tilings[k];
    i64 start = min(axis.next(tile), axis.last);
    to += start * axis.to, a.global += start * axis.a, b.global += start * axis.b;
  }

  S total[MOST_RESULTS] = {};
#pragma unroll 1
  for (unsigned step = blockIdx.y; step < p.steps; step += gridDim.y) {
    const char *fromA = p.from[0] + a.global, *fromB = p.from[1] + b.global;
    bool overlaps = false;
    tile = step;
#pragma unroll 1
    for (int k = p.kept; k < p.rank; k++) {
      const Tiling &axis = p.tilings[k];
      i64 start = axis.next(tile);
      overlaps |= start > axis.last, start = min(start, axis.last);
      fromA += start * axis.a, fromB += start * axis.b;
    }
    if (step != blockIdx.y) __syncthreads();
    if (spareA == 0) stage<T, S>(p.inputs[0], 0, fromA, shared + p.copies[0].start + a.shared[0]);
    if (spareB == 0) stage<T, S>(p.inputs[1], 1, fromB, shared + p.copies[1].start + b.shared[1]);
    __syncthreads();
    if (overlaps) {
      forget<S>(p, step, shared);
      __syncthreads();
    }
    if (lane >> p.laneBits == 0) {
      accumulate(p, total, shared + p.copies[0].start + result.shared[0] + lane * p.copies[0].termStride,
                 shared + p.copies[1].start + result.shared[1] + lane * p.copies[1].termStride, lane);
    }
  }

  gather(p, total, room, lane);
  if (lane != 0) return;
#pragma unroll
  for (int k = 0; k < MOST_RESULTS; k++) {
    if ((k == 1 || k > 0 && k % GROUP == 0) && k >= p.results.slots) break;
    store(to + p.results.slot[k].global, 0, scaled(total[k], p.alpha), sizeof(T) == 2 ? p.narrowing : NONE);
  }
}

// The wider a sum is, the more registers a thread needs, and the fewer blocks fit on a multiprocessor.
#define KERNEL(NAME, T, S) \
  extern "C" __global__ __launch_bounds__(BLOCK, 16 / sizeof(S)) void product_##NAME(Product p) { product<T, S>(p); }

KERNEL(f16, Half, float)
KERNEL(bf16, BFloat, float)
KERNEL(f32, float, float)
KERNEL(f64, double, double)
KERNEL(c64, Complex<float>, Complex<float>)
KERNEL(c128, Complex<double>, Complex<double>)
