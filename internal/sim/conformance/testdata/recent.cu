// Kernels that need NVRTC 13 or one of its flags, and so have no committed PTX.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda/std/complex>

namespace cg = cooperative_groups;

__global__ void cub_sort_and_scan(int *x, int *sums) {
  using Sort = cub::BlockRadixSort<int, 64, 2>;
  using Scan = cub::BlockScan<int, 64>;
  __shared__ union {
    Sort::TempStorage sort;
    Scan::TempStorage scan;
  } storage;
  int keys[] = {x[2 * threadIdx.x], x[2 * threadIdx.x + 1]};
  Sort(storage.sort).Sort(keys);
  x[2 * threadIdx.x] = keys[0], x[2 * threadIdx.x + 1] = keys[1];
  __syncthreads();
  Scan(storage.scan).ExclusiveSum(keys[0] >> 8, sums[threadIdx.x]);
}

__global__ void mulmod_128(const unsigned long long *x, unsigned long long *out) {
  const unsigned long long *v = x + 3 * threadIdx.x;
  unsigned __int128 product = (unsigned __int128)v[0] * v[1];
  out[3 * threadIdx.x] = product % (v[2] | 1);
  out[3 * threadIdx.x + 1] = (__int128)product / -(long long)(v[2] >> 20 | 1) >> 7;
  out[3 * threadIdx.x + 2] = __double_as_longlong((double)product);
}

// The threads that have a value take their places with one atomic for each group.
__global__ void coalesced_count(const int *x, int *totals) {
  int v = x[threadIdx.x];
  if (v % 3 == 0) return;
  cg::coalesced_group active = cg::coalesced_threads();
  cg::coalesced_group alike = cg::labeled_partition(active, v & 3);
  int sum = cg::reduce(alike, v >> 8, cg::plus<int>());
  if (alike.thread_rank() == 0) atomicAdd(&totals[v & 3], sum);
  if (active.thread_rank() == 0) atomicAdd(&totals[4], active.size());
}

__global__ void wide_tiles(const int *x, int *out) {
  auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  int v = x[threadIdx.x] >> 8;
  out[threadIdx.x] = cg::reduce(tile, v, cg::greater<int>()) ^ cg::inclusive_scan(tile, v);
}

__global__ void split_barrier(const int *x, int *out) {
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ int staged[96];
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  __syncthreads();
  int v = x[threadIdx.x];
  for (int round = 0; round < 3; round++) {
    staged[threadIdx.x] = v;
    auto token = barrier.arrive();
    v *= 3;
    barrier.wait(cuda::std::move(token));
    v += staged[(threadIdx.x + 40) % 96];
    barrier.arrive_and_wait();
  }
  out[threadIdx.x] = v;
}

__global__ void pipelined(const int *x, int *out) {
  __shared__ int stages[2][64];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  cg::thread_block block = cg::this_thread_block();
  auto pipe = cuda::make_pipeline(block, &state);
  int sum = 0;
  for (int fetched = 0, used = 0; used < 5; used++) {
    for (; fetched < 5 && fetched < used + 2; fetched++) {
      pipe.producer_acquire();
      cuda::memcpy_async(block, stages[fetched % 2], x + 64 * fetched, sizeof stages[0], pipe);
      pipe.producer_commit();
    }
    pipe.consumer_wait();
    sum = 5 * sum + stages[used % 2][63 - threadIdx.x];
    pipe.consumer_release();
  }
  out[threadIdx.x] = sum;
}

__global__ void complex_roots(cuda::std::complex<double> *z) { z[threadIdx.x] = sqrt(z[threadIdx.x]) / exp(z[threadIdx.x]); }
