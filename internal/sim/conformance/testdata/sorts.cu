// Sorting, searching and work across a warp.

__global__ void sort_bitonic(float *x) {
  __shared__ float keys[512];
  unsigned t = threadIdx.x;
  keys[t] = x[t];
  for (unsigned size = 2; size <= blockDim.x; size *= 2) {
    for (unsigned step = size / 2; step > 0; step /= 2) {
      __syncthreads();
      unsigned other = t ^ step;
      if (other > t && (keys[t] > keys[other]) == ((t & size) == 0)) {
        float kept = keys[t];
        keys[t] = keys[other];
        keys[other] = kept;
      }
    }
  }
  __syncthreads();
  x[t] = keys[t];
}

__global__ void sort_odd_even(long long *x, int n) {
  for (int unsorted = 1; unsorted;) {
    int swapped = 0;
    for (int phase = 0; phase < 2; phase++) {
      int i = 2 * threadIdx.x + phase;
      if (i + 1 < n && x[i] > x[i + 1]) {
        long long kept = x[i];
        x[i] = x[i + 1];
        x[i + 1] = kept;
        swapped = 1;
      }
      __syncthreads();
    }
    unsorted = __syncthreads_or(swapped);
  }
}

__global__ void sort_radix_warp(unsigned *x) {
  __shared__ unsigned moved[4][32];
  unsigned lane = threadIdx.x, key = x[32 * threadIdx.y + lane], below = (1u << lane) - 1;
  for (int bit = 0; bit < 32; bit++) {
    unsigned ones = __ballot_sync(0xffffffff, key >> bit & 1);
    moved[threadIdx.y][key >> bit & 1 ? __popc(~ones) + __popc(ones & below) : __popc(~ones & below)] = key;
    __syncwarp();
    key = moved[threadIdx.y][lane];
    __syncwarp();
  }
  x[32 * threadIdx.y + lane] = key;
}

__device__ void quicksort(short *x, int n) {
  if (n < 2) return;
  int kept = 0;
  for (int i = 0; i < n; i++) {
    if (x[i] <= x[n - 1]) {
      short v = x[i];
      x[i] = x[kept];
      x[kept++] = v;
    }
  }
  quicksort(x, kept - 1);
  quicksort(x + kept, n - kept);
}

// It recurses on an array in the caller's frame.
__global__ void sort_recursive(short *x) {
  short own[8];
  for (int i = 0; i < 8; i++) own[i] = x[8 * threadIdx.x + i];
  quicksort(own, 8);
  for (int i = 0; i < 8; i++) x[8 * threadIdx.x + i] = own[i];
}

__global__ void binary_search(const unsigned *queries, int *places, int n) {
  unsigned long long want = queries[threadIdx.x];
  int low = 0, high = n;
  while (low < high) {
    int middle = low + (high - low) / 2;
    if (1ULL * middle * middle < want) low = middle + 1; else high = middle;
  }
  places[threadIdx.x] = low;
}

__global__ void compact(const int *x, int *kept, int *counts) {
  int v = x[threadIdx.x], warp = threadIdx.x / 32;
  unsigned wanted = __ballot_sync(0xffffffff, v % 3 == 0);
  if (v % 3 == 0) kept[32 * warp + __popc(wanted & ((1u << threadIdx.x % 32) - 1))] = v;
  int total = __syncthreads_count(v % 3 == 0), all = __syncthreads_and(v != 0);
  if (threadIdx.x == 0) counts[0] = total, counts[1] = all;
}

__global__ void warp_functions(const int *x, unsigned *out) {
  const unsigned all = 0xffffffff;
  int v = x[threadIdx.x], same;
  unsigned peers = __match_any_sync(all, v & 3);
  unsigned results[] = {
      peers, __match_all_sync(all, (long long)threadIdx.x / 32, &same), (unsigned)same,
      (unsigned)__all_sync(all, v & 63), (unsigned)__any_sync(all, v % 50 == 0), (unsigned)__uni_sync(all, threadIdx.x < 40),
      (unsigned)__reduce_add_sync(peers, v), (unsigned)__reduce_min_sync(all, v), __reduce_max_sync(all, (unsigned)v),
      __reduce_xor_sync(all, v), __reduce_and_sync(peers, v), __reduce_or_sync(peers, v),
      (unsigned)__shfl_sync(all, v, v, 8), (unsigned)__shfl_xor_sync(all, v, 5, 16),
      (unsigned)__shfl_up_sync(all, v, 3, 4), (unsigned)__shfl_down_sync(all, v, 7, 16),
      (unsigned)__shfl_sync(peers, v, __ffs(peers) - 1), __fns(peers, 0, 2)};
  for (int i = 0; i < 18; i++) out[18 * threadIdx.x + i] = results[i];
}

// The two halves of a warp meet in shuffles at different places.
__global__ void divergent_shuffle(const int *x, int *out) {
  int v = x[threadIdx.x];
  if (threadIdx.x & 1) {
    for (int i = 0; i < (v & 7); i++) v = v * 3 + 1;
    out[threadIdx.x] = __shfl_xor_sync(0xffffffff, v, 1) + 1;
  } else {
    out[64 + threadIdx.x] = __shfl_xor_sync(0xffffffff, -v, 1) * 5;
  }
}

// The threads of one warp compete for the lock.
__global__ void spin_lock(const int *x, int *lock, volatile int *total) {
  for (int tries = 0; atomicCAS(lock, 0, 1) != 0; tries++) {
    if (tries > 1 << 22) return;
  }
  __threadfence();
  *total = *total + x[blockIdx.x * blockDim.x + threadIdx.x];
  __threadfence();
  atomicExch(lock, 0);
}

// Threads that have returned do not hold up the barrier.
__global__ void early_exit(const int *x, int *out, int n) {
  __shared__ int staged[128];
  if (threadIdx.x >= n) return;
  staged[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = staged[n - 1 - threadIdx.x];
}

// One warp fills a buffer and another empties it, with named barriers.
__global__ void producer_consumer(const int *x, int *out) {
  __shared__ int buffer[32];
  int lane = threadIdx.x % 32;
  for (int round = 0; round < 4; round++) {
    if (threadIdx.x < 32) {
      if (round > 0) asm volatile("bar.sync 2, 64;" ::: "memory");
      buffer[lane] = x[32 * round + lane];
      asm volatile("bar.arrive 1, 64;" ::: "memory");
    } else if (threadIdx.x < 64) {
      asm volatile("bar.sync 1, 64;" ::: "memory");
      out[32 * round + lane] = buffer[31 - lane] ^ round;
      if (round < 3) asm volatile("bar.arrive 2, 64;" ::: "memory");
    }
  }
}
