// Products, stencils and other work on arrays.

const int TILE = 16;

__global__ void matmul_tiled(const float *a, const float *b, float *c, int m, int n, int k) {
  __shared__ float as[TILE][TILE], bs[TILE][TILE];
  int row = blockIdx.y * TILE + threadIdx.y, col = blockIdx.x * TILE + threadIdx.x;
  float sum = 0;
  for (int base = 0; base < k; base += TILE) {
    as[threadIdx.y][threadIdx.x] = row < m && base + threadIdx.x < k ? a[row * k + base + threadIdx.x] : 0;
    bs[threadIdx.y][threadIdx.x] = col < n && base + threadIdx.y < k ? b[(base + threadIdx.y) * n + col] : 0;
    __syncthreads();
#pragma unroll
    for (int i = 0; i < TILE; i++) sum += as[threadIdx.y][i] * bs[i][threadIdx.x];
    __syncthreads();
  }
  if (row < m && col < n) c[row * n + col] = sum;
}

// Each thread computes a 4x4 block of a 32x32 product.
__global__ void matmul_registers(const double *__restrict__ a, const double *__restrict__ b, double *__restrict__ c) {
  double sums[4][4] = {};
  int row = 4 * threadIdx.y, col = 4 * threadIdx.x;
  for (int k = 0; k < 32; k++) {
    double2 low = *(const double2 *)&b[32 * k + col], high = *(const double2 *)&b[32 * k + col + 2];
    double bs[] = {low.x, low.y, high.x, high.y};
    for (int i = 0; i < 4; i++)
      for (int j = 0; j < 4; j++) sums[i][j] += a[32 * (row + i) + k] * bs[j];
  }
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 4; j++) c[32 * (row + i) + col + j] = sums[i][j];
}

__global__ void matmul_int8(const int *a, const int *b, int *c, int words) {
  int sum = 0;
  for (int i = 0; i < words; i++) sum = __dp4a(a[threadIdx.y * words + i], b[threadIdx.x * words + i], sum);
  c[threadIdx.y * blockDim.x + threadIdx.x] = sum;
}

__global__ void transpose(const short *in, short *out, int rows, int cols) {
  __shared__ short tile[32][33];
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
  for (int j = 0; j < 32; j += 8)
    if (x < cols && y + j < rows) tile[threadIdx.y + j][threadIdx.x] = in[(y + j) * cols + x];
  __syncthreads();
  x = blockIdx.y * 32 + threadIdx.x, y = blockIdx.x * 32 + threadIdx.y;
  for (int j = 0; j < 32; j += 8)
    if (x < rows && y + j < cols) out[(y + j) * rows + x] = tile[threadIdx.x][threadIdx.y + j];
}

__global__ void saxpy_vectors(float a, const float4 *x, float4 *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float4 u = __ldg(&x[i]), v = y[i];
  y[i] = make_float4(a * u.x + v.x, a * u.y + v.y, a * u.z + v.z, a * u.w + v.w);
}

__constant__ float taps[7] = {0.05f, -0.1f, 0.3f, 0.5f, 0.3f, -0.1f, 0.05f};

__global__ void convolve(const float *x, float *y, int n, int radius) {
  extern __shared__ float window[];
  int first = blockIdx.x * blockDim.x - radius;
  for (int j = threadIdx.x; j < blockDim.x + 2 * radius; j += blockDim.x) window[j] = first + j >= 0 && first + j < n ? x[first + j] : 0;
  __syncthreads();
  float sum = 0;
  for (int j = 0; j <= 2 * radius; j++) sum += taps[j] * window[threadIdx.x + j];
  if (first + radius + threadIdx.x < n) y[first + radius + threadIdx.x] = sum;
}

__global__ void heat_3d(const double *u, double *next, int n) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, z = blockIdx.z * blockDim.z + threadIdx.z;
  if (x < 1 || y < 1 || z < 1 || x >= n - 1 || y >= n - 1 || z >= n - 1) return;
  size_t i = ((size_t)z * n + y) * n + x;
  next[i] = u[i] + 0.1 * (u[i - 1] + u[i + 1] + u[i - n] + u[i + n] + u[i - n * n] + u[i + n * n] - 6 * u[i]);
}

__global__ void life(const unsigned char *seed, bool *out, int steps) {
  __shared__ bool cells[32][32];
  int x = threadIdx.x, y = threadIdx.y;
  cells[y][x] = seed[32 * y + x] & 1;
  while (steps--) {
    __syncthreads();
    int around = -cells[y][x];
    for (int dy = -1; dy <= 1; dy++)
      for (int dx = -1; dx <= 1; dx++) around += cells[(y + dy + 32) % 32][(x + dx + 32) % 32];
    bool alive = around == 3 || (around == 2 && cells[y][x]);
    __syncthreads();
    cells[y][x] = alive;
  }
  out[32 * y + x] = cells[y][x];
}

__global__ void sobel(const uchar4 *image, uchar4 *edges, int width, int height) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  auto grey = [&](int dx, int dy) {
    uchar4 p = image[min(max(y + dy, 0), height - 1) * width + min(max(x + dx, 0), width - 1)];
    return (77 * p.x + 150 * p.y + 29 * p.z) >> 8;
  };
  int gx = grey(1, -1) + 2 * grey(1, 0) + grey(1, 1) - grey(-1, -1) - 2 * grey(-1, 0) - grey(-1, 1);
  int gy = grey(-1, 1) + 2 * grey(0, 1) + grey(1, 1) - grey(-1, -1) - 2 * grey(0, -1) - grey(1, -1);
  unsigned char size = fminf(sqrtf(gx * gx + gy * gy), 255);
  edges[y * width + x] = make_uchar4(size, abs(gx) / 4, abs(gy) / 4, 255);
}

__global__ void mandelbrot(int *counts, int size) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, count = 0;
  double cr = 3.0 * x / size - 2, ci = 2.4 * y / size - 1.2, r = 0, i = 0;
  for (; count < 100 && r * r + i * i < 4; count++) {
    double next = r * r - i * i + cr;
    i = 2 * r * i + ci;
    r = next;
  }
  counts[y * size + x] = count;
}

__global__ void edit_distance(const unsigned char *a, const unsigned char *b, int *distances, int length) {
  int row[33];
  a += threadIdx.x * length, b += threadIdx.x * length;
  for (int j = 0; j <= length; j++) row[j] = j;
  for (int i = 1; i <= length; i++) {
    int diagonal = row[0]++;
    for (int j = 1; j <= length; j++) {
      int best = min(min(row[j], row[j - 1]) + 1, diagonal + ((a[i - 1] ^ b[j - 1]) % 4 != 0));
      diagonal = row[j];
      row[j] = best;
    }
  }
  distances[threadIdx.x] = row[length];
}
