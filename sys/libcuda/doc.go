// Package libcuda is the whole CUDA 13.0 driver API, generated from cuda.h,
// cudaProfiler.h and library_types.h. Nothing is checked: most programs want
// package cuda, and come here for a call that it does not wrap.
//
// These rules hold for every package under sys:
//
//   - A function drops the library's prefix: cuMemAlloc is [MemAlloc]. It calls
//     the symbol that the header's macros select.
//   - A constant keeps its C spelling.
//   - A type keeps its C name, less a lower-case library prefix and a trailing
//     _t: CUstream is [CUstream], and cudaDataType_t is [DataType]. Fields are
//     capitalised. A union has one method for each member.
//   - A status comes back as an error that names the function and wraps the
//     status, so errors.Is(err, libcuda.CUDA_ERROR_NOT_READY) works. The same
//     error reports a missing library, or a function that it is too old to have.
//   - size_t is uintptr, char is byte, and a function pointer is uintptr.
//
// The library loads on the first call. A pointer argument is kept valid for
// the call, which moves a local variable to the heap, as cgo does; a call
// allocates nothing itself unless its doc says so. The collector does not see
// a Go pointer stored in a union, so keep its target alive yourself.
//
// Most of these functions need a context current on the calling thread.
// cuda.Device.Do and cuda.Stream.Do provide that.
package libcuda

//go:generate go run ../../internal/tools/gensys -out ..
