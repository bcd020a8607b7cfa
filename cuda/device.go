package cuda

import (
	"context"
	"fmt"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/device"
	"github.com/cugo/cugo/sys/libcuda"
)

// A Device is one GPU. It works in the primary context, which the CUDA runtime
// and the libraries built on it use too.
type Device core.DeviceRef

func (d *Device) ref() *core.DeviceRef { return (*core.DeviceRef)(d) }

// do runs f with the context current.
func (d *Device) do(name string, f func(*core.Device) error) error {
	dev, err := d.ref().Get()
	if err != nil {
		return fault.Wrap(name, err)
	}
	return dev.Do(name, func() error { return f(dev) })
}

// deviceOf returns a reference to an object's device, or nil.
func deviceOf(h *core.Handle) *Device {
	if h == nil {
		return nil
	}
	return (*Device)(h.Device().Ref())
}

// DeviceCount returns the number of GPUs. If there are none, the error matches
// [ErrNoDevice] and says what to do.
func DeviceCount() (int, error) {
	n, err := device.Count()
	return n, fault.Wrap("cuda.DeviceCount", err)
}

// DriverVersion returns the newest CUDA version that the driver supports.
func DriverVersion() (major, minor int, err error) {
	v, err := device.DriverVersion()
	return v.Major, v.Minor, fault.Wrap("cuda.DriverVersion", err)
}

// Open returns the GPU with the given ordinal, counting from 0. The first call
// loads the driver and starts the context, which takes some tenths of a second.
// With no driver or no GPU, the error matches [ErrNoDevice] and says what to do.
func Open(ordinal int) (*Device, error) {
	dev, err := core.Open(ordinal)
	if err != nil {
		return nil, fault.Wrap("cuda.Open", err)
	}
	return (*Device)(dev.Ref()), nil
}

// Close drops this reference to the GPU. Objects that were made from it keep
// working, and the context stays until the process ends.
func (d *Device) Close() error {
	d.ref().Close()
	return nil
}

// Ordinal returns the number that was given to [Open].
func (d *Device) Ordinal() int { return d.ref().Peek().Ordinal }

// Name returns the model's name, as in "NVIDIA H100 80GB HBM3".
func (d *Device) Name() string { return d.ref().Peek().Name }

// ComputeCapability returns the architecture's version, as in 9, 0.
func (d *Device) ComputeCapability() (major, minor int) {
	dev := d.ref().Peek()
	return dev.Major, dev.Minor
}

// String returns the name and the compute capability.
func (d *Device) String() string {
	major, minor := d.ComputeCapability()
	return fmt.Sprintf("%s (compute capability %d.%d)", d.Name(), major, minor)
}

// Attribute returns one of the device's properties, by cuDeviceGetAttribute.
func (d *Device) Attribute(attr libcuda.CUdevice_attribute) (value int, err error) {
	err = d.do("cuda.Device.Attribute", func(dev *core.Device) error {
		if value, err = dev.Attribute(attr); err != nil {
			return fmt.Errorf("%s: %w", attr, err)
		}
		return nil
	})
	return value, err
}

// MemoryInfo describes a device's memory, in bytes.
type MemoryInfo struct {
	Total int // on the device
	Free  int // not held by any process
	// Reserved is what this process's pool holds, and Used is the part of it
	// that is in buffers. The rest serves new buffers, or goes with [Device.Trim].
	Reserved, Used int

	// Peak is the most that Used has been since [Device.ResetPeak], or else ever.
	Peak int
}

// MemoryInfo reports how the device's memory is used.
func (d *Device) MemoryInfo() (info MemoryInfo, err error) {
	err = d.do("cuda.Device.MemoryInfo", func(dev *core.Device) error {
		used, reserved, err := dev.PoolUsage()
		if err != nil {
			return err
		}
		var free, total uintptr
		err = libcuda.MemGetInfo(&free, &total)
		info = MemoryInfo{Total: int(total), Free: int(free), Reserved: int(reserved), Used: int(used), Peak: max(dev.Peak(), int(used))}
		return err
	})
	return info, err
}

// Trim gives the pool's unused memory back to the driver, for other processes.
// It also frees closed modules, pinned memory and managed memory that were
// waiting for the GPU to be idle; if there are any, it waits for running kernels.
func (d *Device) Trim() error {
	return d.do("cuda.Device.Trim", (*core.Device).Trim)
}

// Synchronize waits for the work that has been queued on all of the device's
// [Stream] values, closed ones too, as [Stream.Synchronize] does for one.
// It does not disturb a capture, but waits for the end of one that other code has begun.
func (d *Device) Synchronize(ctx context.Context) error {
	dev, err := d.ref().Get()
	if err == nil {
		err = dev.Synchronize(ctx)
	}
	return fault.Wrap("cuda.Device.Synchronize", err)
}

// CanAccessPeer reports whether the hardware allows [Device.EnablePeerAccess], by
// cuDeviceCanAccessPeer. A device can always access itself.
func (d *Device) CanAccessPeer(peer *Device) (bool, error) {
	can := int32(1)
	err := d.do("cuda.Device.CanAccessPeer", func(dev *core.Device) error {
		other, err := peer.ref().Get()
		if err != nil || other == dev {
			return err
		}
		return libcuda.DeviceCanAccessPeer(&can, dev.Raw, other.Raw)
	})
	return can != 0 && err == nil, err
}

// EnablePeerAccess lets kernels on d use buffers on peer, and lets copies
// between the two avoid host memory. Copies work without it.
func (d *Device) EnablePeerAccess(peer *Device) error {
	return d.do("cuda.Device.EnablePeerAccess", func(dev *core.Device) error {
		other, err := peer.ref().Get()
		if err != nil {
			return err
		}
		return dev.EnablePeer(other)
	})
}

// Do runs f on a locked thread on which the device's context is current, as
// most raw calls require. To queue raw work, use [Stream.Do].
func (d *Device) Do(f func() error) error {
	return d.do("cuda.Device.Do", func(*core.Device) error {
		if f == nil {
			return fault.Unset("function")
		}
		return f()
	})
}

// Raw returns the driver's handle for the device.
func (d *Device) Raw() libcuda.CUdevice { return d.ref().Peek().Raw }

// RawContext returns the device's primary context.
func (d *Device) RawContext() libcuda.CUcontext { return d.ref().Peek().Context }
