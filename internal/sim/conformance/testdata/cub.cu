// NVRTC compiles CUB from CUDA 13 on, so this file has no committed PTX.
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>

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
