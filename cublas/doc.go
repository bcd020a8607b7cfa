// Package cublas does dense linear algebra on device memory, with cuBLAS and cuBLASLt.
//
// Operands are views of a [cuda.Buffer]: a [Vector], [Matrix], [Band], [Packed] or
// [Batch]. A view knows its shape, stride and order, so a routine takes no sizes,
// and takes a.T() or a.H() in place of a flag. Orders may be mixed, and a result
// may be any view that is not conjugated. docs/cublas.md is the guide.
//
// A routine queues its work on the stream that it is given and returns, and can be
// captured in a graph, unless it returns a number. Shapes, devices and overlaps are
// checked first; such errors match [cuda.ErrInvalid], and the library's own wrap a
// [libcublas.Status]. Where a formula has beta·C and beta is 0, C is not read.
//
// A routine follows the work on other streams that writes its inputs or uses its results.
// Streams that only read the same operand do not wait for each other.
//
// A device's streams share a few cuBLAS handles. Making one, and loading a routine's code
// at its first call, both wait for running kernels.
package cublas
