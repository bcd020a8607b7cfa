package core

import (
	"errors"
	"math"
	"sync/atomic"
	"unsafe"

	"github.com/cugo/cugo/sys/libcuda"
)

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
	// The simulator's pool never reuses memory, so that it can tell a use after free. Spares would hide that.
	reuses, err := d.poolAttribute(libcuda.CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC)
	d.keepsSpares.Store(reuses != 0)
	return errors.Join(err, d.setThreshold(math.MaxUint64))
}

// LimitPool makes waits give the driver what the pool holds beyond some bytes. Streams then keep
// no spares, each of which could hold a large piece of the pool back. The caller has the context current.
func (d *Device) LimitPool(bytes int) error {
	if d.pool == 0 {
		return nil
	}
	d.TellWaits()
	d.keepsSpares.Store(false)
	d.returnSpares()
	return d.setThreshold(uint64(bytes))
}

func (d *Device) setThreshold(bytes uint64) error {
	return libcuda.MemPoolSetAttribute(d.pool, libcuda.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, unsafe.Pointer(&bytes))
}

// poolAttribute returns 0 if the device has no pool.
func (d *Device) poolAttribute(attr libcuda.CUmemPool_attribute) (value uint64, err error) {
	if d.pool != 0 {
		err = libcuda.MemPoolGetAttribute(d.pool, attr, unsafe.Pointer(&value))
	}
	return value, err
}

// PoolUsage returns the pool's bytes in use and in all. The caller has the
// context current.
func (d *Device) PoolUsage() (used, reserved uint64, err error) {
	reap(false)
	used, usedErr := d.poolAttribute(libcuda.CU_MEMPOOL_ATTR_USED_MEM_CURRENT)
	reserved, reservedErr := d.poolAttribute(libcuda.CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT)
	return used, reserved, errors.Join(usedErr, reservedErr)
}

// usage counts the pool's bytes that resources have. The driver's own peak would count spares too.
type usage struct{ now, peak atomic.Int64 }

func (u *usage) add(bytes int) {
	now := u.now.Add(int64(bytes))
	for peak := u.peak.Load(); peak < now && !u.peak.CompareAndSwap(peak, now); {
		peak = u.peak.Load()
	}
}

// Peak returns the most bytes of the pool that have been in use since [Device.ResetPeak].
func (d *Device) Peak() int { return int(d.usage.peak.Load()) }

// ResetPeak makes the peak what is in use now.
func (d *Device) ResetPeak() {
	d.usage.peak.Store(0)
	d.usage.add(0)
}

func (d *Device) trimPool() error {
	if d.pool == 0 {
		return nil
	}
	if err := d.settle(); err != nil {
		return err
	}
	// The pool gives up only memory whose free it has seen finish, which a query does not show it.
	for _, q := range append(d.allQueues(), d.own) {
		q.synchronizeIfIdle()
	}
	return libcuda.MemPoolTrimTo(d.pool, 0)
}

func (q *queue) synchronizeIfIdle() {
	if idle, _ := (Mark{q, q.submitted.Load()}).Poll(); !idle || !q.mu.TryLock() {
		return
	}
	defer q.mu.Unlock()
	if !q.closed && q.capture.Load() == nil && !q.shared.Load() && q.done.Load() == q.submitted.Load() {
		_ = libcuda.StreamSynchronize(q.raw)
	}
}

// Trim returns unused memory to the driver. The caller has the context current.
func (d *Device) Trim() error {
	Reap()
	return d.Relaxed(d.trimPool)
}
