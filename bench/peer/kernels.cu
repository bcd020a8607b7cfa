// The twins of the kernels in bench/internal/gokernels, which says what they compute.

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffff;

extern "C" __global__ void saxpy(float a, const float *x, float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

__device__ float warp_sum(float v) {
  for (int delta = WARP / 2; delta > 0; delta /= 2) v += __shfl_down_sync(ALL_LANES, v, delta);
  return v;
}

extern "C" __global__ void sum(float *total, const float *x, int n) {
  float v = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) v += x[i];
  v = warp_sum(v);
  if (threadIdx.x % WARP == 0) atomicAdd(total, v);
}

extern "C" __global__ void histogram(unsigned *counts, const unsigned char *data, int n) {
  __shared__ unsigned local[256];
  for (int bin = threadIdx.x; bin < 256; bin += blockDim.x) local[bin] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) atomicAdd(&local[data[i]], 1);
  __syncthreads();
  for (int bin = threadIdx.x; bin < 256; bin += blockDim.x) atomicAdd(&counts[bin], local[bin]);
}

constexpr int SCAN_BLOCK = 256;

extern "C" __global__ void scan(int *out, const int *in, int n) {
  __shared__ int totals[SCAN_BLOCK / WARP];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
  int v = 0;
  if (i < n) v = in[i];
  for (int delta = 1; delta < WARP; delta *= 2) {
    int before = __shfl_up_sync(ALL_LANES, v, delta);
    if (lane >= delta) v += before;
  }
  if (lane == WARP - 1) totals[warp] = v;
  __syncthreads();
  for (int w = 0; w < warp; w++) v += totals[w];
  if (i < n) out[i] = v;
}

extern "C" __global__ void stencil(float *dst, const float *src, int width, int height) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < 1 || x >= width - 1 || y < 1 || y >= height - 1) return;
  int i = y * width + x;
  dst[i] = 0.2f * (src[i] + src[i - 1] + src[i + 1] + src[i - width] + src[i + width]);
}

constexpr int RADIUS = 2;

extern "C" __global__ void convolve(float *dst, const float *src, const float *filter, int width, int height) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  float total = 0;
  for (int dy = -RADIUS; dy <= RADIUS; dy++) {
    int row = min(max(y + dy, 0), height - 1);
    for (int dx = -RADIUS; dx <= RADIUS; dx++) {
      int col = min(max(x + dx, 0), width - 1);
      total += filter[(dy + RADIUS) * (2 * RADIUS + 1) + dx + RADIUS] * src[row * width + col];
    }
  }
  dst[y * width + x] = total;
}

constexpr int TRANSPOSE_TILE = 32, TRANSPOSE_ROWS = 8;

extern "C" __global__ void transpose(float *dst, const float *src, int width, int height) {
  __shared__ float tile[TRANSPOSE_TILE][TRANSPOSE_TILE + 1];
  int tx = threadIdx.x, ty = threadIdx.y;
  int left = blockIdx.x * TRANSPOSE_TILE, top = blockIdx.y * TRANSPOSE_TILE;
  for (int j = 0; j < TRANSPOSE_TILE; j += TRANSPOSE_ROWS) {
    int x = left + tx, y = top + ty + j;
    if (x < width && y < height) tile[ty + j][tx] = src[y * width + x];
  }
  __syncthreads();
  for (int j = 0; j < TRANSPOSE_TILE; j += TRANSPOSE_ROWS) {
    int x = left + ty + j, y = top + tx;
    if (x < width && y < height) dst[x * height + y] = tile[tx][ty + j];
  }
}

extern "C" __global__ void mandelbrot(int *steps, int width, int height, int limit) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  float cr = 3.0f * x / width - 2;
  float ci = 3.0f * y / height - 1.5f;
  float zr = 0, zi = 0;
  int n = 0;
  while (n < limit && zr * zr + zi * zi <= 4) {
    float next = zr * zr - zi * zi + cr;
    zi = 2 * zr * zi + ci;
    zr = next;
    n++;
  }
  steps[y * width + x] = n;
}

extern "C" __global__ void matVec(float *y, const float *a, const float *x, int rows, int cols) {
  int row = (blockIdx.x * blockDim.x + threadIdx.x) / WARP, lane = threadIdx.x % WARP;
  if (row >= rows) return;
  float dot = 0;
  for (int col = lane; col < cols; col += WARP) dot += a[row * cols + col] * x[col];
  dot = warp_sum(dot);
  if (lane == 0) y[row] = dot;
}

extern "C" __global__ void sparseMatVec(float *y, const int *starts, const int *cols, const float *values,
                                        const float *x, int rows) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  float dot = 0;
  for (int k = starts[row]; k < starts[row + 1]; k++) dot += values[k] * x[cols[k]];
  y[row] = dot;
}

constexpr int TILE = 16;

extern "C" __global__ void matMul(float *c, const float *a, const float *b, int n) {
  __shared__ float as[TILE][TILE], bs[TILE][TILE];
  int tx = threadIdx.x, ty = threadIdx.y;
  int row = blockIdx.y * TILE + ty, col = blockIdx.x * TILE + tx;
  float dot = 0;
  for (int start = 0; start < n; start += TILE) {
    float fromA = 0, fromB = 0;
    if (row < n && start + tx < n) fromA = a[row * n + start + tx];
    if (start + ty < n && col < n) fromB = b[(start + ty) * n + col];
    as[ty][tx] = fromA;
    bs[ty][tx] = fromB;
    __syncthreads();
    for (int k = 0; k < TILE; k++) dot += as[ty][k] * bs[k][tx];
    __syncthreads();
  }
  if (row < n && col < n) c[row * n + col] = dot;
}

constexpr int PATCH = 4, PANEL = PATCH * TILE;

extern "C" __global__ void blockedMatMul(float *c, const float *a, const float *b, int n) {
  __shared__ float as[PANEL][TILE], bs[TILE][PANEL];
  int tx = threadIdx.x, ty = threadIdx.y;
  int top = blockIdx.y * PANEL, left = blockIdx.x * PANEL;
  float dots[PATCH][PATCH] = {};
  for (int start = 0; start < n; start += TILE) {
    for (int i = 0; i < PATCH; i++) {
      as[ty + i * TILE][tx] = a[(top + ty + i * TILE) * n + start + tx];
      bs[ty][tx + i * TILE] = b[(start + ty) * n + left + tx + i * TILE];
    }
    __syncthreads();
    for (int k = 0; k < TILE; k++) {
      float fromA[PATCH], fromB[PATCH];
      for (int i = 0; i < PATCH; i++) {
        fromA[i] = as[ty * PATCH + i][k];
        fromB[i] = bs[k][tx * PATCH + i];
      }
      for (int i = 0; i < PATCH; i++)
        for (int j = 0; j < PATCH; j++) dots[i][j] += fromA[i] * fromB[j];
    }
    __syncthreads();
  }
  for (int i = 0; i < PATCH; i++)
    for (int j = 0; j < PATCH; j++) c[(top + ty * PATCH + i) * n + left + tx * PATCH + j] = dots[i][j];
}

struct Body { float x, y, z, mass; };
struct Vector { float x, y, z; };

constexpr float SOFTENING = 0.01f;

extern "C" __global__ void nBody(Vector *accelerations, const Body *bodies, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  Body self = bodies[i];
  Vector a = {};
  for (int j = 0; j < n; j++) {
    Body other = bodies[j];
    float dx = other.x - self.x, dy = other.y - self.y, dz = other.z - self.z;
    float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + SOFTENING);
    float pull = other.mass * inverse * inverse * inverse;
    a.x += dx * pull;
    a.y += dy * pull;
    a.z += dz * pull;
  }
  accelerations[i] = a;
}

__device__ float normal(float x) { return 0.5f * erfcf(-x * 0.70710678f); }

extern "C" __global__ void blackScholes(float *calls, float *puts, const float *spots, const float *strikes,
                                        const float *years, float rate, float volatility, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float spot = spots[i], strike = strikes[i], t = years[i];
  float spread = volatility * sqrtf(t);
  float d1 = (logf(spot / strike) + (rate + 0.5f * volatility * volatility) * t) / spread;
  float n1 = normal(d1), n2 = normal(d1 - spread);
  float discounted = strike * expf(-rate * t);
  calls[i] = spot * n1 - discounted * n2;
  puts[i] = discounted * (1 - n2) - spot * (1 - n1);
}

extern "C" __global__ void dampedWave(double *y, const double *x, double decay, double frequency, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) {
    double t = x[i];
    y[i] = exp(-decay * t) * sin(frequency * t) + log(1 + t);
  }
}

extern "C" __global__ void softmax(float *out, const float *in, int rows, int cols) {
  int row = (blockIdx.x * blockDim.x + threadIdx.x) / WARP, lane = threadIdx.x % WARP;
  if (row >= rows) return;
  const float *src = in + row * cols;
  float *dst = out + row * cols;
  float peak = -INFINITY;
  for (int i = lane; i < cols; i += WARP) peak = fmaxf(peak, src[i]);
  for (int mask = WARP / 2; mask > 0; mask /= 2) peak = fmaxf(peak, __shfl_xor_sync(ALL_LANES, peak, mask));
  float total = 0;
  for (int i = lane; i < cols; i += WARP) total += expf(src[i] - peak);
  for (int mask = WARP / 2; mask > 0; mask /= 2) total += __shfl_xor_sync(ALL_LANES, total, mask);
  for (int i = lane; i < cols; i += WARP) dst[i] = expf(src[i] - peak) / total;
}
