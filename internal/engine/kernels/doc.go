// Package kernels copies, fills, sums and multiplies strided tensors, given as loops. Package fusion builds
// the kernels, but for that of a [Product].
//
// Its functions take addresses and loops. The operation that calls one has declared the memory,
// and has checked that the result can be written and overlaps no input.
package kernels
