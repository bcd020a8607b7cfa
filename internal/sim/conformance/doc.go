// Package conformance has no code. Its tests run on a GPU and on the simulator,
// and hold both to the results in testdata/gpu.txt, which a GPU gave.
// docs/testing.md says how to record them again.
package conformance

//go:generate go tool cugo gen --arch compute_80 --images-only -o testdata testdata/arrays.cu testdata/floats.cu testdata/halves.cu testdata/integers.cu
//go:generate go tool cugo gen --arch compute_80 --images-only -o testdata testdata/language.cu testdata/libraries.cu testdata/reductions.cu testdata/sorts.cu
//go:generate go tool cugo gen --arch compute_80 --images-only -o testdata testdata/output.cu
