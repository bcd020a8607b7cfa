// What cuBLAS lacks: copies between layouts, and arrays of pointers made on the GPU.

// Where each element of a batch of matrices is. The distances are in bytes.
struct Layout {
  char *base;
  char *const *list;  // in place of base and step
  long long step, row, col;

  __device__ char *at(long long k, long long i, long long j) const { return (list ? list[k] : base + k * step) + i * row + j * col; }
};

struct Move {
  Layout to, from;
  long long count, rows, cols;
  int size;  // of an element of from
  int fill;  // as cublasFillMode_t
  bool conjugate, widen;
};

extern "C" __global__ void move(Move m) {
  long long all = m.count * m.rows * m.cols, threads = gridDim.x * (long long)blockDim.x;
  for (long long t = blockIdx.x * (long long)blockDim.x + threadIdx.x; t < all; t += threads) {
    long long line = t / m.rows, k = line / m.cols, i = t - line * m.rows, j = line - k * m.cols;
    if (m.fill == 0 ? i < j : m.fill == 1 && i > j) continue;
    char *to = m.to.at(k, i, j), *from = m.from.at(k, i, j);
    unsigned long long sign = (unsigned long long)m.conjugate << 63;
    if (m.widen) {
      *(double *)to = *(float *)from;
    } else if (m.size == 1) {
      *to = *from;
    } else if (m.size == 2) {
      *(short *)to = *(short *)from;
    } else if (m.size == 4) {
      *(int *)to = *(int *)from;
    } else if (m.size == 8) {
      *(long long *)to = *(long long *)from ^ sign;
    } else {
      ulonglong2 z = *(ulonglong2 *)from;
      z.y ^= sign;
      *(ulonglong2 *)to = z;
    }
  }
}

struct Pointers {
  long long *out, count, base, step;  // With a base of 0, they are in the list.
  long long list[256];
};

extern "C" __global__ void pointers(Pointers p) {
  long long threads = gridDim.x * (long long)blockDim.x;
  for (long long k = blockIdx.x * (long long)blockDim.x + threadIdx.x; k < p.count; k += threads) {
    p.out[k] = p.base ? p.base + k * p.step : p.list[k];
  }
}

// cuBLAS counts from 1.
extern "C" __global__ void decrement(long long *index) { --*index; }
