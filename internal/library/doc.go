// Package library has what the packages for NVIDIA's libraries share.
//
// A library's handle comes from a [Pool] if it is tied to a stream, and from [PerDevice] if one
// serves every stream. [Fastest] times the candidate kernels for a problem, and a [Cache]
// remembers the choice.
package library
