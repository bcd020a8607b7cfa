// Package sm80 has kernels that test the parts of package gpu that need compute capability 8.0.
package sm80

//go:generate go tool cugo gen .
