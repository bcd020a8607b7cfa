package core

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/device"
	"github.com/cugo/cugo/sys/libcuda"
)

// A Device is a GPU with the streams and the memory that the process has on it. It is never freed.
type Device struct {
	device.GPU

	pool libcuda.CUmemoryPool // zero if the device has no pools
	own  *queue               // for allocations and frees that belong to no stream

	keepsSpares atomic.Bool
	usage       usage

	office   postOffice
	captures captureGate

	mu       sync.Mutex
	queues   map[*queue]struct{} // the users' streams, until their work is done
	events   []libcuda.CUevent   // idle, for fences
	orphaned dependences         // failures that no stream is left to report
	peers    map[*Device]bool    // the devices whose memory kernels here may use
}

var devices struct {
	sync.Mutex
	byOrdinal map[int]*Device
}

// Open returns the device with that ordinal, setting it up on first use.
func Open(ordinal int) (*Device, error) {
	n, err := device.Count()
	if err != nil {
		return nil, err
	}
	if ordinal < 0 || ordinal >= n {
		return nil, fault.Invalidf("there is no device %d; the ordinals here are 0 to %d", ordinal, n-1)
	}
	devices.Lock()
	defer devices.Unlock()
	if d := devices.byOrdinal[ordinal]; d != nil {
		return d, d.Usable()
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

func newDevice(ordinal int) (*Device, error) {
	d := &Device{queues: map[*queue]struct{}{}, peers: map[*Device]bool{}}
	if err := d.Init(ordinal); err != nil {
		return nil, err
	}
	err := d.Bound(func() error {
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
