// Package gokernels has the Go side of the benchmark row go-kernels. Each kernel has a twin
// in bench/peer/kernels.cu, with the same algorithm and the same shape of launch. Neither side is
// tuned for its compiler, and all of Go's checks are on.
//
// Matrices are row-major.
package gokernels

//go:generate go tool cugo gen .
