package doctor

import "github.com/cugo/cugo/gpu"

//go:generate go tool cugo gen --name kernels .

//cugo:kernel
func saxpy(a float32, x, y []float32) {
	if i := gpu.GlobalIdx().X; i < len(y) {
		y[i] += a * x[i]
	}
}

// cxxSaxpy is the same kernel for NVRTC to compile.
const cxxSaxpy = `extern "C" __global__ void saxpy(float a, const float *x, float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}`
