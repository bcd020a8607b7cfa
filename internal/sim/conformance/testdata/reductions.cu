// Reductions, scans and histograms.

__global__ void sum_shared(const int *x, int n, int *sums) {
  __shared__ int partial[256];
  int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  partial[t] = i < n ? x[i] : 0;
  __syncthreads();
  for (int step = blockDim.x / 2; step > 0; step >>= 1) {
    if (t < step) partial[t] += partial[t + step];
    __syncthreads();
  }
  if (t == 0) sums[blockIdx.x] = partial[0];
}

template <typename T> __device__ T warp_sum(T v) {
  for (int step = 16; step > 0; step /= 2) v += __shfl_down_sync(0xffffffff, v, step);
  return v;
}

__global__ void dot_shuffle(const double *x, const double *y, int n, double *sums) {
  __shared__ double warps[32];
  double sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) sum += x[i] * y[i];
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  sum = warp_sum(threadIdx.x < blockDim.x / 32 ? warps[threadIdx.x] : 0.0);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

// The last block to finish adds up the others' results.
__global__ void sum_last_block(const float *x, int n, volatile float *partial, unsigned *finished, float *total) {
  extern __shared__ float staged[];
  __shared__ bool last;
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  staged[threadIdx.x] = i < n ? x[i] : 0;
  __syncthreads();
  if (threadIdx.x == 0) {
    float sum = 0;
    for (int j = 0; j < blockDim.x; j++) sum += staged[j];
    partial[blockIdx.x] = sum;
    __threadfence();
    last = atomicInc(finished, gridDim.x) == gridDim.x - 1;
  }
  __syncthreads();
  if (last && threadIdx.x == 0) {
    float sum = 0;
    for (int j = 0; j < gridDim.x; j++) sum += partial[j];
    *total = sum;
  }
}

__global__ void argmax(const float *x, int n, unsigned long long *best) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  unsigned bits = __float_as_uint(x[i]);
  bits ^= bits >> 31 ? 0xffffffff : 0x80000000;
  atomicMax(best, (unsigned long long)bits << 32 | i);
}

__global__ void min_by_cas(const double *x, int n, double *least) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  unsigned long long *word = (unsigned long long *)least, old = *word, seen;
  do {
    seen = old;
    old = atomicCAS(word, seen, __double_as_longlong(fmin(x[i], __longlong_as_double(seen))));
  } while (old != seen);
}

__global__ void kahan(const float *x, int n, float *sums) {
  float sum = 0, lost = 0;
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    float y = x[i] - lost, next = sum + y;
    lost = (next - sum) - y;
    sum = next;
  }
  sums[threadIdx.x] = sum;
}

__global__ void scan_hillis_steele(const int *x, int *out) {
  extern __shared__ int twice[];
  int t = threadIdx.x, n = blockDim.x, side = 0;
  twice[t] = x[blockIdx.x * n + t];
  __syncthreads();
  for (int step = 1; step < n; step *= 2, side ^= 1) {
    twice[(side ^ 1) * n + t] = twice[side * n + t] + (t >= step ? twice[side * n + t - step] : 0);
    __syncthreads();
  }
  out[blockIdx.x * n + t] = twice[side * n + t];
}

__global__ void scan_blelloch(const float *x, float *out, int n) {
  __shared__ float tree[512];
  int t = threadIdx.x, stride = 1;
  tree[2 * t] = x[2 * t];
  tree[2 * t + 1] = x[2 * t + 1];
  for (int active = n / 2; active > 0; active /= 2, stride *= 2) {
    __syncthreads();
    if (t < active) tree[stride * (2 * t + 2) - 1] += tree[stride * (2 * t + 1) - 1];
  }
  if (t == 0) tree[n - 1] = 0;
  for (int active = 1; active < n; active *= 2) {
    stride /= 2;
    __syncthreads();
    if (t < active) {
      int left = stride * (2 * t + 1) - 1, right = left + stride;
      float carried = tree[left];
      tree[left] = tree[right];
      tree[right] += carried;
    }
  }
  __syncthreads();
  out[2 * t] = tree[2 * t];
  out[2 * t + 1] = tree[2 * t + 1];
}

// Each block waits for the total of the one before it.
__global__ void scan_chained(const unsigned *x, unsigned *out, volatile unsigned long long *totals, int *ticket) {
  __shared__ int block;
  __shared__ unsigned before;
  if (threadIdx.x == 0) block = atomicAdd(ticket, 1);
  __syncthreads();
  unsigned v = x[block * 32 + threadIdx.x];
  for (int step = 1; step < 32; step *= 2) {
    unsigned below = __shfl_up_sync(0xffffffff, v, step);
    if (threadIdx.x >= step) v += below;
  }
  if (threadIdx.x == 31) {
    unsigned long long previous = block == 0;
    for (int tries = 0; !previous && tries < 1 << 24; tries++) previous = totals[block - 1];
    before = previous >> 32;
    totals[block] = (unsigned long long)(before + v) << 32 | 1;
  }
  __syncthreads();
  out[block * 32 + threadIdx.x] = before + v;
}

__global__ void histogram_shared(const unsigned char *data, int n, unsigned *bins) {
  __shared__ unsigned local[256];
  for (int i = threadIdx.x; i < 256; i += blockDim.x) local[i] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) atomicAdd(&local[data[i]], 1);
  __syncthreads();
  for (int i = threadIdx.x; i < 256; i += blockDim.x) atomicAdd(&bins[i], local[i]);
}

// The weights are small whole numbers, so the order of the additions does not matter.
__global__ void histogram_weighted(const float *x, const unsigned char *weights, int n, float *bins, double *wide) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  int bin = min(max((int)floorf((x[i] + 1) * 8), 0), 15);
  atomicAdd(&bins[bin], weights[i]);
  atomicAdd(&wide[bin], -0.5 * weights[i]);
}

__global__ void every_atomic(const int *x, int *ints, unsigned *words, long long *longs) {
  int v = x[blockIdx.x * blockDim.x + threadIdx.x];
  atomicAdd(&ints[0], v);
  atomicSub(&ints[1], v);
  atomicMin(&ints[2], v);
  atomicMax(&ints[3], v);
  atomicOr(&words[0], 1u << (v & 15));
  atomicXor(&words[1], v);
  atomicInc(&words[2], 76);
  atomicDec(&words[3], 90);
  atomicMax(&words[4], v);
  atomicAnd(&words[5], v | 0xffff0);
  atomicExch(&words[6], 7);
  atomicMin(&longs[0], 3LL * v);
  atomicAdd((unsigned long long *)&longs[1], (long long)v);
  atomicCAS((unsigned short *)&words[7] + 1, (unsigned short)0, (unsigned short)9);
}
