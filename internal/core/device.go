package core

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/ffi"
	"github.com/cugo/cugo/sys/libcuda"
)

// A Device is the process's state for one GPU. It is never freed.
type Device struct {
	Ordinal int
	Raw     libcuda.CUdevice
	Context libcuda.CUcontext
	Properties

	pool     libcuda.CUmemoryPool // zero if the device has no pools
	own      *queue               // for allocations and frees that belong to no stream
	fatal    atomic.Pointer[fault.FatalError]
	mayPrint atomic.Bool // waits must flush printf output, which takes a microsecond

	mu       sync.Mutex
	queues   map[*queue]struct{} // the users' streams, until their work is done
	events   []libcuda.CUevent   // idle, for fences
	orphaned dependences         // failures that no stream is left to report
	peers    map[*Device]bool    // the devices whose memory kernels here may use
}

// Properties are the facts about a device that checks need often.
type Properties struct {
	Name         string
	Major, Minor int
	Memory       int
	MaxGrid      [3]int
	MaxBlock     [3]int
	MaxShared    int // with the kernel's opt-in
	// Migrates says that managed memory moves on demand. It does not on Windows or in WSL.
	Migrates bool
	Driver   ffi.Version
}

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
	if inCallback() {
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

var devices struct {
	sync.Mutex
	byOrdinal map[int]*Device
}

// Open returns the device with that ordinal, setting it up on first use.
func Open(ordinal int) (*Device, error) {
	n, err := Count()
	if err != nil {
		return nil, err
	}
	if ordinal < 0 || ordinal >= n {
		return nil, fault.Invalidf("there is no device %d; the ordinals here are 0 to %d", ordinal, n-1)
	}
	devices.Lock()
	defer devices.Unlock()
	if d := devices.byOrdinal[ordinal]; d != nil {
		return d, d.usable()
	}
	d, err := newDevice(ordinal)
	if err != nil {
		return nil, err
	}
	if devices.byOrdinal == nil {
		devices.byOrdinal = map[int]*Device{}
	}
	devices.byOrdinal[ordinal] = d
	return d, nil
}

// Opened returns the devices that have been opened.
func Opened() []*Device {
	devices.Lock()
	defer devices.Unlock()
	return slices.Collect(maps.Values(devices.byOrdinal))
}

// BeforeFirstOpen runs f unless a device has been opened.
func BeforeFirstOpen(f func()) {
	devices.Lock()
	defer devices.Unlock()
	if len(devices.byOrdinal) == 0 {
		f()
	}
}

// Revive forgets the device's fatal error, for a driver that has done so too.
func (d *Device) Revive() { d.fatal.Store(nil) }

// FaultReported reports whether the device has a fatal error that an operation
// has returned to its caller.
func (d *Device) FaultReported() bool {
	fatal := d.fatal.Load()
	return fatal != nil && fatal.Reported.Load()
}

func newDevice(ordinal int) (*Device, error) {
	d := &Device{Ordinal: ordinal, queues: map[*queue]struct{}{}, peers: map[*Device]bool{}}
	if err := libcuda.DeviceGet(&d.Raw, int32(ordinal)); err != nil {
		return nil, err
	}
	if err := d.readProperties(); err != nil {
		return nil, err
	}
	if err := libcuda.DevicePrimaryCtxRetain(&d.Context, d.Raw); err != nil {
		return nil, err
	}
	err := d.bound(func() error {
		var raw libcuda.CUstream
		if err := libcuda.StreamCreate(&raw, uint32(libcuda.CU_STREAM_NON_BLOCKING)); err != nil {
			return err
		}
		d.own = newQueue(d, raw)
		return d.createPool()
	})
	if err != nil {
		return nil, errors.Join(err, libcuda.DevicePrimaryCtxRelease(d.Raw))
	}
	return d, nil
}

func (d *Device) readProperties() error {
	name := make([]byte, 256)
	var memory uintptr
	errs := []error{libcuda.DeviceGetName(&name[0], int32(len(name)), d.Raw), libcuda.DeviceTotalMem(&memory, d.Raw)}
	get := func(attr libcuda.CUdevice_attribute) int {
		v, err := d.Attribute(attr)
		errs = append(errs, err)
		return v
	}
	version, err := DriverVersion()
	errs = append(errs, err)
	d.Properties = Properties{
		Driver:    version,
		Migrates:  get(libcuda.CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS) != 0,
		Name:      ffi.Text(name),
		Memory:    int(memory),
		Major:     get(libcuda.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
		Minor:     get(libcuda.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
		MaxShared: get(libcuda.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
	}
	for axis := range libcuda.CUdevice_attribute(3) {
		d.MaxGrid[axis] = get(libcuda.CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + axis)
		d.MaxBlock[axis] = get(libcuda.CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + axis)
	}
	return errors.Join(errs...)
}

// Attribute calls cuDeviceGetAttribute.
func (d *Device) Attribute(attr libcuda.CUdevice_attribute) (int, error) {
	var v int32
	err := libcuda.DeviceGetAttribute(&v, attr, d.Raw)
	return int(v), err
}

// Location returns the device as a place for memory.
func (d *Device) Location() libcuda.CUmemLocation {
	return libcuda.CUmemLocation{Type: libcuda.CU_MEM_LOCATION_TYPE_DEVICE, Id: int32(d.Ordinal)}
}

// createPool makes a pool that keeps freed memory. The default pool gives it
// back at every wait, and its settings are shared with other code.
func (d *Device) createPool() error {
	if has, err := d.Attribute(libcuda.CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED); has == 0 {
		return err
	}
	props := libcuda.CUmemPoolProps{AllocType: libcuda.CU_MEM_ALLOCATION_TYPE_PINNED, Location: d.Location()}
	if err := libcuda.MemPoolCreate(&d.pool, &props); err != nil {
		return err
	}
	keep := uint64(math.MaxUint64)
	return libcuda.MemPoolSetAttribute(d.pool, libcuda.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, unsafe.Pointer(&keep))
}

// ExpectOutput says that kernels on the device may call printf from now on.
func (d *Device) ExpectOutput() { d.mayPrint.Store(true) }

// Do runs f, on behalf of the named operation, with the device's context current.
func (d *Device) Do(name string, f func() error) error {
	if err := d.usable(); err != nil {
		return fault.Wrap(name, err)
	}
	return fault.Wrap(name, d.observe(d.bound(f)))
}

// usable says why the caller may not call the driver now.
func (d *Device) usable() error {
	if first := d.fatal.Load(); first != nil {
		return fmt.Errorf("an earlier failure stands: %w", first)
	}
	if inCallback() {
		return fault.ErrInCallback
	}
	return nil
}

// observe marks the device as lost if err says that it is.
func (d *Device) observe(err error) error {
	if err == nil || !isSticky(err) || errors.Is(err, fault.ErrFatal) {
		return err
	}
	fatal := &fault.FatalError{Err: fmt.Errorf("%w (device %d cannot be used again by this process): %w", fault.ErrFatal, d.Ordinal, err)}
	d.fatal.CompareAndSwap(nil, fatal)
	return cmp.Or(d.fatal.Load(), fatal)
}

func (d *Device) allQueues() []*queue {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Collect(maps.Keys(d.queues))
}

// HasSeveralStreams reports whether more than one stream is open or still has work.
func (d *Device) HasSeveralStreams() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.queues) > 1
}

// EnablePeer lets kernels on d use peer's memory.
func (d *Device) EnablePeer(peer *Device) error {
	if d.Reaches(peer) {
		return nil
	}
	err := libcuda.CtxEnablePeerAccess(peer.Context, 0)
	if err != nil && !errors.Is(err, libcuda.CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED) {
		return err
	}
	if peer.pool != 0 {
		access := libcuda.CUmemAccessDesc{Location: d.Location(), Flags: libcuda.CU_MEM_ACCESS_FLAGS_PROT_READWRITE}
		if err := libcuda.MemPoolSetAccess(peer.pool, &access, 1); err != nil {
			return err
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.peers[peer] = true
	return nil
}

// Reaches reports whether kernels on d may use the memory of other.
func (d *Device) Reaches(other *Device) bool {
	if d == other {
		return true
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.peers[other]
}

// A DeviceRef is a user's reference to a device.
type DeviceRef struct {
	dev    *Device
	closed atomic.Bool
}

// Ref returns a new reference to d.
func (d *Device) Ref() *DeviceRef { return &DeviceRef{dev: d} }

// Get returns the device unless the reference is closed.
func (r *DeviceRef) Get() (*Device, error) {
	switch {
	case r == nil || r.dev == nil:
		return nil, fault.Unset("device")
	case r.closed.Load():
		return nil, fault.Closed("device")
	}
	return r.dev, nil
}

// Peek returns the device for its fixed facts, which are zero if there is none.
func (r *DeviceRef) Peek() *Device {
	if r == nil || r.dev == nil {
		return new(Device)
	}
	return r.dev
}

// Close marks the reference closed.
func (r *DeviceRef) Close() {
	if r != nil {
		r.closed.Store(true)
	}
}

// isSticky reports whether err is a status after which the context is lost.
func isSticky(err error) bool {
	status, _ := errors.AsType[libcuda.CUresult](err)
	switch status {
	case libcuda.CUDA_ERROR_ILLEGAL_ADDRESS, libcuda.CUDA_ERROR_LAUNCH_TIMEOUT, libcuda.CUDA_ERROR_ASSERT,
		libcuda.CUDA_ERROR_HARDWARE_STACK_ERROR, libcuda.CUDA_ERROR_ILLEGAL_INSTRUCTION,
		libcuda.CUDA_ERROR_MISALIGNED_ADDRESS, libcuda.CUDA_ERROR_INVALID_ADDRESS_SPACE,
		libcuda.CUDA_ERROR_INVALID_PC, libcuda.CUDA_ERROR_LAUNCH_FAILED, libcuda.CUDA_ERROR_TENSOR_MEMORY_LEAK,
		libcuda.CUDA_ERROR_ECC_UNCORRECTABLE, libcuda.CUDA_ERROR_NVLINK_UNCORRECTABLE,
		libcuda.CUDA_ERROR_CONTAINED, libcuda.CUDA_ERROR_EXTERNAL_DEVICE,
		libcuda.CUDA_ERROR_MPS_CLIENT_TERMINATED, libcuda.CUDA_ERROR_CONTEXT_IS_DESTROYED:
		return true
	}
	return false
}
