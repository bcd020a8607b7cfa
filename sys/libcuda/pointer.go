package libcuda

import "github.com/cugo/cugo/internal/ffi"

// Pointer returns a device address in the form that cuBLAS and the other
// libraries take. Go code must not dereference it.
func Pointer[T any](addr CUdeviceptr) *T {
	return (*T)(ffi.Pointer(uintptr(addr)))
}
