// Kernels on the toolkit's header libraries.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cuda/atomic>

namespace cg = cooperative_groups;

__global__ void tiles(const int *x, int *out) {
  __shared__ __align__(16) int staged[64];
  cg::thread_block block = cg::this_thread_block();
  cg::memcpy_async(block, staged, x, sizeof staged);
  cg::wait(block);
  auto tile = cg::tiled_partition<8>(block);
  int v = staged[63 - block.thread_rank()] >> 8;
  out[block.thread_rank()] = cg::reduce(tile, v, cg::plus<int>()) + tile.shfl(v, 3) + tile.ballot(v > 0);
}

__global__ void grid_rotate(int *x, int rounds) {
  cg::grid_group grid = cg::this_grid();
  while (rounds--) {
    int v = x[(grid.thread_rank() + 45) % grid.size()];
    grid.sync();
    x[grid.thread_rank()] = v ^ rounds;
    grid.sync();
  }
}

__global__ void standard_atomics(const unsigned *x, unsigned *out) {
  unsigned v = x[blockIdx.x * blockDim.x + threadIdx.x];
  cuda::atomic_ref<unsigned, cuda::thread_scope_device> sum(out[0]), most(out[1]);
  sum.fetch_add(v, cuda::memory_order_relaxed);
  for (unsigned seen = most.load(cuda::memory_order_acquire); seen < v && !most.compare_exchange_weak(seen, v);) {
  }
}
