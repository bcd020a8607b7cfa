package device

import (
	"errors"
	"fmt"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/ffi"
	"github.com/cugo/cugo/sys/libcuda"
)

// MinDriver is the oldest driver that has every function the safe packages call.
var MinDriver = ffi.Version{Major: 12, Minor: 4}

// DriverVersion returns the CUDA version of the driver.
func DriverVersion() (ffi.Version, error) {
	var code int32
	err := libcuda.DriverGetVersion(&code)
	return ffi.CUDAVersion(code), err
}

// Count starts the driver and returns the number of devices, which is never 0.
func Count() (int, error) {
	if InCallback() {
		return 0, fault.ErrInCallback
	}
	version, err := DriverVersion()
	if err != nil {
		return 0, fmt.Errorf("%w: %w", fault.ErrNoDevice, err)
	}
	if version.Less(MinDriver) {
		return 0, fmt.Errorf("%w: the driver supports CUDA %s, and %s is needed: upgrade it", fault.ErrNoDevice, version, MinDriver)
	}
	var n int32
	if err = libcuda.Init(0); err == nil {
		err = libcuda.DeviceGetCount(&n)
	}
	if err == nil && n == 0 {
		err = libcuda.CUDA_ERROR_NO_DEVICE
	}
	if err != nil {
		return 0, fmt.Errorf("%w: %w; %s", fault.ErrNoDevice, err, initRemedy(err))
	}
	return int(n), nil
}

func initRemedy(err error) string {
	if errors.Is(err, libcuda.CUDA_ERROR_SYSTEM_DRIVER_MISMATCH) {
		return "the driver's library and kernel module differ, as after an upgrade: reboot"
	}
	return "check that nvidia-smi lists a GPU, and that CUDA_VISIBLE_DEVICES does not hide it"
}
