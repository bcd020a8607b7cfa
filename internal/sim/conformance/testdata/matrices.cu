// Tensor cores and asynchronous copies. Each kernel is for one warp.

// A lane's register of the 8x8 tile at (row, col) of a matrix of 16-bit elements with 16 columns.
__device__ unsigned tile(const unsigned short *m, int row, int col) {
  return *(const unsigned *)(m + 16 * (row + threadIdx.x / 4) + col + threadIdx.x % 4 * 2);
}

// The index in a 16x8 matrix of a lane's first sum in the rows from row on.
__device__ int sums(int row) { return 8 * (row + threadIdx.x / 4) + threadIdx.x % 4 * 2; }

// These add a times the transpose of b to c. The first has 16x16 elements and the second 8x16.
#define PRODUCT(name) extern "C" __global__ void name(const unsigned short *a, const unsigned short *b, unsigned *c)
#define K8 "r"(tile(a, 0, 0)), "r"(tile(a, 8, 0)), "r"(tile(b, 0, 0))
#define K16 "r"(tile(a, 0, 0)), "r"(tile(a, 8, 0)), "r"(tile(a, 0, 8)), "r"(tile(a, 8, 8)), "r"(tile(b, 0, 0)), "r"(tile(b, 0, 8))
#define FLOATS "+r"(c[sums(0)]), "+r"(c[sums(0) + 1]), "+r"(c[sums(8)]), "+r"(c[sums(8) + 1])
#define HALVES "+r"(c[sums(0) / 2]), "+r"(c[sums(8) / 2])

PRODUCT(k8_f16_f32) { asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};" : FLOATS : K8); }
PRODUCT(k8_bf16_f32) { asm("mma.sync.aligned.m16n8k8.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};" : FLOATS : K8); }
PRODUCT(k8_f16_f16) { asm("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%0,%1}, {%2,%3}, {%4}, {%0,%1};" : HALVES : K8); }
PRODUCT(k16_f16_f32) { asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" : FLOATS : K16); }
PRODUCT(k16_bf16_f32) { asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" : FLOATS : K16); }
PRODUCT(k16_f16_f16) { asm("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0,%1}, {%2,%3,%4,%5}, {%6,%7}, {%0,%1};" : HALVES : K16); }

__device__ unsigned in_shared(const void *p) { return __cvta_generic_to_shared(p); }

// move_tiles takes four tiles, and writes eleven: all four, all four transposed, the first two, and
// the last transposed between registers.
extern "C" __global__ void move_tiles(const uint4 *rows, unsigned *out) {
  __shared__ uint4 staged[32];
  staged[31 - threadIdx.x] = rows[threadIdx.x];
  __syncwarp();
  unsigned r[11], row = in_shared(&staged[31 - threadIdx.x]);
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];" : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3]) : "r"(row) : "memory");
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];" : "=r"(r[4]), "=r"(r[5]), "=r"(r[6]), "=r"(r[7]) : "r"(row) : "memory");
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.b16 {%0,%1}, [%2];" : "=r"(r[8]), "=r"(r[9]) : "l"(&staged[31 - threadIdx.x]) : "memory");
  r[10] = r[3];
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(r[10]));
  for (int i = 0; i < 11; i++) out[32 * i + threadIdx.x] = r[i];
}

// copy_in_groups copies three vectors for each thread, in a group each. Of the last it reads only
// as many bytes as the thread's number, up to 16.
extern "C" __global__ void copy_in_groups(const uint4 *x, uint4 *out) {
  __shared__ uint4 staged[3][32];
  int t = threadIdx.x;
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16; cp.async.commit_group;" ::"r"(in_shared(&staged[0][t])), "l"(x + t) : "memory");
  asm volatile("cp.async.ca.shared.global [%0], [%1], 8; cp.async.ca.shared.global [%0+8], [%1+8], 4; cp.async.ca.shared.global [%0+12], [%1+12], 4;"
               "cp.async.commit_group; cp.async.commit_group;" ::"r"(in_shared(&staged[1][t])), "l"(x + 32 + t) : "memory");
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(in_shared(&staged[2][t])), "l"(x + 64 + t), "r"(min(t, 16)) : "memory");
  asm volatile("cp.async.wait_group 2;" ::: "memory");
  out[t] = staged[0][t];
  asm volatile("cp.async.wait_group 1;" ::: "memory");
  out[32 + t] = staged[1][t];
  asm volatile("cp.async.wait_all;" ::: "memory");
  out[64 + t] = staged[2][t];
}
