package cutensor

import (
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/ffi"
	"github.com/cugo/cugo/sys/libcutensor"
)

// A Status is an answer of the library, for errors.Is and errors.As. It has its C value,
// and prints as its C name.
type Status = libcutensor.Status //nolint:errname // It is C's name.

// The statuses.
//
//nolint:errname // Success is among them.
const (
	StatusSuccess               = libcutensor.CUTENSOR_STATUS_SUCCESS
	StatusNotInitialized        = libcutensor.CUTENSOR_STATUS_NOT_INITIALIZED
	StatusAllocFailed           = libcutensor.CUTENSOR_STATUS_ALLOC_FAILED
	StatusInvalidValue          = libcutensor.CUTENSOR_STATUS_INVALID_VALUE
	StatusArchMismatch          = libcutensor.CUTENSOR_STATUS_ARCH_MISMATCH
	StatusMappingError          = libcutensor.CUTENSOR_STATUS_MAPPING_ERROR
	StatusExecutionFailed       = libcutensor.CUTENSOR_STATUS_EXECUTION_FAILED
	StatusInternalError         = libcutensor.CUTENSOR_STATUS_INTERNAL_ERROR
	StatusNotSupported          = libcutensor.CUTENSOR_STATUS_NOT_SUPPORTED
	StatusLicenseError          = libcutensor.CUTENSOR_STATUS_LICENSE_ERROR
	StatusCUBLASError           = libcutensor.CUTENSOR_STATUS_CUBLAS_ERROR
	StatusCUDAError             = libcutensor.CUTENSOR_STATUS_CUDA_ERROR
	StatusInsufficientWorkspace = libcutensor.CUTENSOR_STATUS_INSUFFICIENT_WORKSPACE
	StatusInsufficientDriver    = libcutensor.CUTENSOR_STATUS_INSUFFICIENT_DRIVER
	StatusIOError               = libcutensor.CUTENSOR_STATUS_IO_ERROR
)

// Version loads the library, and returns its version.
func Version() (major, minor int, err error) {
	code, err := libcutensor.GetVersion()
	v := ffi.LibraryVersion(int(code))
	return v.Major, v.Minor, fault.Wrap("cutensor.Version", err)
}
