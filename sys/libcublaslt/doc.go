// Package libcublaslt is the whole cuBLASLt 13.1 API (CUDA 13.0), generated
// from cublasLt.h and unchecked. Its statuses are those of package libcublas.
//
// Names, errors and pointers follow the rules in [github.com/cugo/cugo/sys/libcuda].
package libcublaslt
