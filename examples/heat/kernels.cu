// One explicit step of the heat equation on a rod with insulated ends. A torch at
// position torch, in cells, adds heat around itself.
extern "C" __global__ void diffuse(int n, const double *from, double *to, double torch) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  double left = from[max(i - 1, 0)], right = from[min(i + 1, n - 1)];
  to[i] = 0.5 * from[i] + 0.25 * (left + right) + fmax(0.0, 1 - fabs(i - torch) / 8);
}
