// Package kernels copies, fills, sums and multiplies strided tensors, with kernels of its own.
//
// Its functions take addresses and loops. The operation that calls one has declared the memory,
// and has checked that the result can be written and overlaps no input.
package kernels
