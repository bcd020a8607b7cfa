// Package sm75 has kernels that test the parts of package gpu that every GPU can run.
package sm75

//go:generate go tool cugo gen .
