// Package arrays has the array algorithms that do not fuse with their neighbours: scans, sorting,
// selection, searching and scattering. Their kernels are written in Go, and are in the packages
// below this one. Each of those is a module, which is loaded when it is first needed.
//
// Every function queues its work on an operation and returns, and can be captured. It takes the
// results and then the inputs, all contiguous, with shapes and types that the caller has checked.
// The operation has declared them, and no result overlaps another operand. Inputs are left alone,
// and temporaries are in the operation's workspace. Operands may be empty, or have more than 2³¹
// elements, and the results have the same bits on every run.
//
// The ordered types are bool, the integers, and the floats of 16, 32 and 64 bits. They have
// NumPy's order, in which -0 equals 0, and all NaNs are equal and above every number.
package arrays
