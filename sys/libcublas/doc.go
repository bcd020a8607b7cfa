// Package libcublas is the whole cuBLAS 13.1 API (CUDA 13.0), generated from
// cublas_v2.h and unchecked. Most programs want package cublas.
//
// Names, errors and pointers follow the rules in [github.com/cugo/cugo/sys/libcuda].
// cuComplex is complex64 and cuDoubleComplex is complex128; C aligns them to
// their whole size, and Go to half of it. The 16-bit floats are uint16.
package libcublas
