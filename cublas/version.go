package cublas

import (
	"cmp"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/sys/libcublas"
	"github.com/cugo/cugo/sys/libcuda"
)

// Version loads the library, and returns its version.
func Version() (major, minor int, err error) {
	var parts [2]int32
	err = cmp.Or(libcublas.GetProperty(libcuda.MAJOR_VERSION, &parts[0]), libcublas.GetProperty(libcuda.MINOR_VERSION, &parts[1]))
	return int(parts[0]), int(parts[1]), fault.Wrap("cublas.Version", err)
}
