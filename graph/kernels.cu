extern "C" __device__ __cudart_builtin__ void cudaGraphSetConditional(unsigned long long handle, unsigned value);

// Sets a condition from a value of 1 or 4 bytes.
extern "C" __global__ void set_condition(unsigned long long handle, const void *value, unsigned long long size) {
  cudaGraphSetConditional(handle, size == 1 ? *(const unsigned char *)value : *(const unsigned *)value);
}

// Stands for a kernel whose grid is empty. A node must have a grid, and must stay a
// kernel node so that it can be given work later.
extern "C" __global__ void empty_launch() {}
