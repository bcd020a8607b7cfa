// Copies between any two layouts, in words of 1 to 16 bytes.

#include "axis.h"

struct Copy {
  char *to;
  const char *from;
  i64 across, down;  // the steps of the loops before split, and of the others
  i64 split;
  Loops loops;
};

// direct suits layouts in which neighbours stay neighbours. A thread moves four words.
template <class T>
__device__ __forceinline__ void direct(const Copy &c) {
  T word[4];
  Offsets o[4];
  i64 first = blockIdx.x * (4LL * BLOCK) + threadIdx.x, left = c.across - first;
  c.loops.locate(o, 0, c.loops.rank, first, BLOCK);
#pragma unroll
  for (int k = 0; k < 4; k++) word[k] = ((const T *)c.from)[k * BLOCK < left ? o[k].a : 0];
#pragma unroll
  for (int k = 0; k < 4; k++) {
    if (k * BLOCK < left) ((T *)c.to)[o[k].to] = word[k];
  }
}

// tiled sees the tensor as a matrix: across it the source is nearly contiguous, and down
// it the destination. A block turns one square of it in shared memory.
template <class T, int SIDE>
__device__ __forceinline__ void tiled(const Copy &c) {
  __shared__ T tile[SIDE][SIDE + 1];
  __shared__ i64 from[2][SIDE], to[2][SIDE];  // the offsets of each column, and of each row
  const int ROWS = BLOCK / SIDE;
  unsigned tiles = (c.across + SIDE - 1) / SIDE, y = blockIdx.x / tiles, x = blockIdx.x - y * tiles;
  int width = min((i64)SIDE, c.across - (i64)x * SIDE), height = min((i64)SIDE, c.down - (i64)y * SIDE);
  int i = threadIdx.x % SIDE, row = threadIdx.x / SIDE;
  if (row < 2) {
    Offsets o = c.loops.locate(row ? c.split : 0, row ? c.loops.rank : c.split, (i64)(row ? y : x) * SIDE + i);
    from[row][i] = o.a * sizeof(T), to[row][i] = o.to * sizeof(T);
  }
  __syncthreads();
  if (i < width) {
    const char *column = c.from + from[0][i];
    T word[SIDE / ROWS];
    // Rows past the end repeat the last, so that no load waits for a branch.
#pragma unroll
    for (int k = 0; k < SIDE / ROWS; k++) word[k] = *(const T *)(column + from[1][min(row + k * ROWS, height - 1)]);
#pragma unroll
    for (int k = 0; k < SIDE / ROWS; k++) tile[row + k * ROWS][i] = word[k];
  }
  __syncthreads();
  if (i < height) {
    char *line = c.to + to[1][i];
#pragma unroll
    for (int k = 0; k < SIDE / ROWS; k++) {
      int j = row + k * ROWS;
      if (j < width) *(T *)(line + to[0][j]) = tile[i][j];
    }
  }
}

#define KERNELS(SIZE, T, SIDE)                                                           \
  extern "C" __global__ __launch_bounds__(BLOCK) void direct##SIZE(Copy c) { direct<T>(c); } \
  extern "C" __global__ __launch_bounds__(BLOCK) void tiled##SIZE(Copy c) { tiled<T, SIDE>(c); }

KERNELS(1, unsigned char, 64)
KERNELS(2, unsigned short, 64)
KERNELS(4, unsigned, 64)
KERNELS(8, u64, 32)
KERNELS(16, uint4, 32)
