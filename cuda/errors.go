package cuda

import (
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/ffi"
	"github.com/cugo/cugo/sys/libcuda"
)

// Error is the error type of this package and of those built on it. Its field
// Op is the operation that failed, as in "cuda.Alloc", and Err is the cause.
type Error = fault.Error

// A PanicError says that a thread of a kernel that is written in Go has panicked, as by an
// index that is out of range. That thread has ended and the others have gone on, so what the
// kernel wrote is incomplete. The device and the stream still work. The waits that cover the
// launch return the error, as they do that of a [Stream.Callback]. Its fields are:
//
//   - Kernel, the kernel's name in Go, such as "scale[float32]";
//   - Message, what Go would say, such as "runtime error: integer divide by zero";
//   - Block and Thread, the indices of the thread that was first to panic, each with X, Y and Z;
//   - Stack, a [Frame] for each call from the panic out to the kernel.
//
// It matches [ErrPanic].
type PanicError = fault.PanicError

// A Frame is a place in a kernel's Go source. Its fields are Func, File and Line.
type Frame = fault.Frame

// Kinds of error, for errors.Is. A function that the installed driver or
// library is too old to have gives errors.ErrUnsupported.
var (
	// ErrNoDevice means that there is no driver, too old a driver, or no GPU.
	ErrNoDevice = fault.ErrNoDevice
	// ErrNoLibrary means that the driver or another library could not be loaded.
	ErrNoLibrary = ffi.ErrNoLibrary
	// ErrInvalid means that an argument was refused, and nothing was queued.
	ErrInvalid = fault.ErrInvalid
	// ErrClosed means that an object was used after its Close.
	ErrClosed = fault.ErrClosed
	// ErrOutOfMemory means that an allocation failed. The device still works.
	ErrOutOfMemory error = libcuda.CUDA_ERROR_OUT_OF_MEMORY
	// ErrCapturing means that the call cannot be part of a graph capture.
	ErrCapturing = fault.ErrCapturing
	// ErrInCallback means that a host callback called the GPU.
	ErrInCallback = fault.ErrInCallback
	// ErrPanic means that a Go kernel panicked; see [PanicError]. The device still works.
	ErrPanic = fault.ErrPanic
	// ErrFatal means that a kernel or the hardware faulted. Every later call on
	// the device fails with the same cause until the process ends.
	ErrFatal = fault.ErrFatal
)
