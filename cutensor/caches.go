package cutensor

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/ffi"
	"github.com/cugo/cugo/internal/tensorop"
	ct "github.com/cugo/cugo/sys/libcutensor"
)

// SavePlanCache writes the last 256 choices that any [Plan] made on dev to a file, by
// cutensorHandleWritePlanCacheToFile. If it fails, a file that was there stays whole.
func SavePlanCache(dev *cuda.Device, path string) error {
	return save(dev, "cutensor.SavePlanCache", path, ct.HandleWritePlanCacheToFile)
}

// LoadPlanCache replaces dev's plan cache with a saved one, and returns the number of its
// choices. A new [Plan] with the same settings then starts from those: while it tunes, each
// call runs the saved winner. The file must be from the same cuTENSOR and model of GPU.
func LoadPlanCache(dev *cuda.Device, path string) (choices int, err error) {
	var n uint32
	err = load(dev, "cutensor.LoadPlanCache", path, func(h ct.Handle, file *byte) error { return ct.HandleReadPlanCacheFromFile(h, file, &n) })
	if err != nil {
		return 0, err
	}
	return int(n), nil
}

// SaveKernelCache writes the kernels that this process has compiled for [Plan.JIT] to a
// file, by cutensorWriteKernelCacheToFile. If it fails, a file that was there stays whole.
func SaveKernelCache(dev *cuda.Device, path string) error {
	return save(dev, "cutensor.SaveKernelCache", path, ct.WriteKernelCacheToFile)
}

// LoadKernelCache adds saved kernels to the process's, so that they are not compiled again.
// Call it before [LoadPlanCache]. The file holds code, so load only one that you trust. It
// must be from the same cuTENSOR and model of GPU.
func LoadKernelCache(dev *cuda.Device, path string) error {
	return load(dev, "cutensor.LoadKernelCache", path, ct.ReadKernelCacheFromFile)
}

type fileCall func(ct.Handle, *byte) error

// withFile runs f with a call on a path.
func withFile(ref *cuda.Device, name, path string, call fileCall, f func(call func(path string) error) error) error {
	dev, err := (*core.DeviceRef)(ref).Get()
	if err == nil && (path == "" || strings.Contains(path, "\x00")) {
		err = core.Invalidf("%q is not the name of a file", path)
	}
	if err != nil {
		return core.Wrap(name, err)
	}
	return dev.Do(name, func() error {
		return tensorop.Exclusive(dev, func(h ct.Handle) error {
			return f(func(path string) error { return call(h, ffi.CString(path)) })
		})
	})
}

func save(dev *cuda.Device, name, path string, write fileCall) error {
	return withFile(dev, name, path, write, func(write func(string) error) error {
		dir, err := os.MkdirTemp(filepath.Dir(path), ".cutensor")
		if err != nil {
			return core.Errorf(StatusIOError, "writing %s: %w", path, err)
		}
		defer os.RemoveAll(dir)
		whole := filepath.Join(dir, "cache")
		if err := write(whole); err != nil {
			return fmt.Errorf("writing %s: %w", path, err)
		}
		if err := os.Rename(whole, path); err != nil {
			return core.Errorf(StatusIOError, "%w", err)
		}
		return nil
	})
}

func load(dev *cuda.Device, name, path string, read fileCall) error {
	return withFile(dev, name, path, read, func(read func(string) error) error {
		if info, err := os.Stat(path); err != nil {
			return core.Errorf(StatusIOError, "%w", err)
		} else if info.IsDir() {
			return core.Errorf(StatusIOError, "%s is a folder", path)
		}
		switch err := read(path); {
		case err == nil:
			return nil
		case errors.Is(err, StatusIOError):
			return fmt.Errorf("%s is unreadable or cut short: %w", path, err)
		case errors.Is(err, StatusInsufficientWorkspace):
			return fmt.Errorf("%s has more choices than the cache holds: %w", path, err)
		default:
			return fmt.Errorf("%s is not such a cache, or is from another cuTENSOR or GPU: %w", path, err)
		}
	})
}
