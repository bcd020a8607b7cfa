package driver

import (
	"cmp"
	"unsafe"

	"github.com/cugo/cugo/internal/sim/mem"
	cu "github.com/cugo/cugo/sys/libcuda"
)

// A pool only counts: freed memory is never handed out again.
type pool struct {
	device cu.CUdevice
	used   uintptr
}

// contextMemory is what the context is said to take of the device.
const contextMemory = 64 << 20

func (d *Driver) freeMemory(dev cu.CUdevice) uintptr {
	free := totalMemory - contextMemory - d.graphMemory.reserved
	for _, p := range d.pools {
		if p.device == dev {
			free -= p.used
		}
	}
	return free
}

func (d *Driver) memGetInfo(free, total *uintptr) error {
	return d.inContext(func() error {
		_, _ = put(free, d.freeMemory(d.current())), put(total, totalMemory) // Either may be nil.
		return nil
	})
}

// allocate takes device memory from a pool. The caller has the lock.
func (d *Driver) allocate(addr *cu.CUdeviceptr, size uintptr, p *pool) error {
	if addr == nil {
		return cu.CUDA_ERROR_INVALID_VALUE
	}
	var r *mem.Region
	if size <= d.freeMemory(p.device) {
		r = d.machine.Memory.Alloc(mem.Buffer, int(size))
	}
	if r == nil {
		return cu.CUDA_ERROR_OUT_OF_MEMORY
	}
	*addr = cu.CUdeviceptr(r.Addr)
	d.owners[*addr] = p
	p.used += size
	return nil
}

// giveBack returns a buffer's bytes to its pool, and the region for the caller to
// free. The caller has the lock.
func (d *Driver) giveBack(addr cu.CUdeviceptr) (*mem.Region, error) {
	p, r := d.owners[addr], d.machine.Memory.Near(uint64(addr))
	if p == nil {
		return nil, invalid("%#x is not the start of a buffer, or is freed twice", addr)
	}
	delete(d.owners, addr)
	p.used -= uintptr(r.Size)
	return r, nil
}

func (d *Driver) memAlloc(addr *cu.CUdeviceptr, size uintptr) error {
	return d.inContext(func() error {
		if size == 0 {
			return cu.CUDA_ERROR_INVALID_VALUE
		}
		return d.allocate(addr, size, d.pools[noPool+cu.CUmemoryPool(d.current())])
	})
}

func (d *Driver) memFree(addr cu.CUdeviceptr) error {
	if addr == 0 {
		return nil
	}
	if !mem.IsDevice(uint64(addr)) {
		return d.unmap(uint64(addr), mem.Managed)
	}
	return d.releasing(func() error {
		r, err := d.giveBack(addr)
		if err == nil {
			d.drain()
			d.machine.Memory.Free(r)
			d.shared[addr].close()
			delete(d.shared, addr)
		}
		return err
	})
}

func (d *Driver) memAllocAsync(addr *cu.CUdeviceptr, size uintptr, handle cu.CUstream) error {
	from := defaultPool
	_ = d.onStream(handle, func(s *stream) error { from += cu.CUmemoryPool(s.device); return nil }) // The next call reports a bad one.
	return d.memAllocFromPoolAsync(addr, size, from, handle)
}

func (d *Driver) memAllocFromPoolAsync(addr *cu.CUdeviceptr, size uintptr, from cu.CUmemoryPool, handle cu.CUstream) error {
	return d.onStream(handle, func(s *stream) error {
		switch {
		case s.capture != nil:
			return lacking("capturing an allocation")
		case d.pools[from] == nil:
			return cu.CUDA_ERROR_INVALID_VALUE
		case size == 0:
			return put(addr, 0)
		}
		return d.allocate(addr, size, d.pools[from])
	})
}

func (d *Driver) memFreeAsync(addr cu.CUdeviceptr, handle cu.CUstream) error {
	return d.releasing(func() error {
		s := d.streams[cmp.Or(handle, cu.CU_STREAM_LEGACY)]
		switch {
		case s == nil:
			return cu.CUDA_ERROR_INVALID_HANDLE
		case s.capture != nil:
			return lacking("capturing a free")
		case addr == 0:
			return nil
		}
		if a := d.graphMemory.allocations[addr]; a != nil && a.outstanding {
			d.graphMemory.mark(a, false)
			d.push(s, &task{always: func() { a.SetIdle(true) }})
			return nil
		}
		r, err := d.giveBack(addr)
		if err == nil {
			d.push(s, &task{always: func() { d.machine.Memory.Free(r) }})
		}
		return err
	})
}

// hostBytes allocates memory that both the host and the device can reach.
func (d *Driver) hostBytes(kind mem.Kind, size uintptr) (data []byte, err error) {
	switch err = d.inContext(func() error { return nil }); {
	case err != nil:
		return nil, err
	case size == 0:
		return nil, cu.CUDA_ERROR_INVALID_VALUE
	case size > totalMemory:
		return nil, cu.CUDA_ERROR_OUT_OF_MEMORY
	}
	data = mem.NewBytes(int(size))
	d.machine.Memory.Map(kind, data)
	return data, nil
}

func (d *Driver) memAllocManaged(addr *cu.CUdeviceptr, size uintptr, _ uint32) error {
	data, err := d.hostBytes(mem.Managed, size)
	return cmp.Or(err, put(addr, cu.CUdeviceptr(mem.AddressOf(data))))
}

func (d *Driver) memHostAlloc(host *unsafe.Pointer, size uintptr, _ uint32) error {
	data, err := d.hostBytes(mem.Pinned, size)
	return cmp.Or(err, put(host, unsafe.Pointer(unsafe.SliceData(data))))
}

func (d *Driver) memHostRegister(host unsafe.Pointer, size uintptr, _ uint32) error {
	return d.inContext(func() error {
		switch {
		case host == nil || size == 0:
			return cu.CUDA_ERROR_INVALID_VALUE
		case d.machine.Memory.Map(mem.Pinned, unsafe.Slice((*byte)(host), size)) == nil:
			return cu.CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED
		}
		return nil
	})
}

func (d *Driver) memFreeHost(host unsafe.Pointer) error {
	return d.unmap(uint64(uintptr(host)), mem.Pinned)
}

// unmap frees host memory, once the device has finished its work.
func (d *Driver) unmap(addr uint64, kind mem.Kind) error {
	return d.releasing(func() error {
		r := d.machine.Memory.Near(addr)
		if r == nil || r.Addr != addr || r.Kind != kind {
			return invalid("%#x is not the start of %s", addr, kind)
		}
		d.drain()
		d.machine.Memory.Free(r)
		return nil
	})
}

// region returns the region that holds some bytes, as an argument must.
func (d *Driver) region(addr cu.CUdeviceptr, size uintptr) (*mem.Region, error) {
	r, err := d.machine.Memory.Reserved(uint64(addr), int(size))
	if err != nil {
		return nil, invalid("the range of %d bytes at %#x %w", size, addr, err)
	}
	return r, nil
}

func (d *Driver) memHostGetDevicePointer(addr *cu.CUdeviceptr, host unsafe.Pointer, _ uint32) error {
	same := cu.CUdeviceptr(uintptr(host))
	_, err := d.region(same, 1)
	return cmp.Or(err, put(addr, same))
}

func (d *Driver) memPrefetchAsync(addr cu.CUdeviceptr, size uintptr, _ cu.CUmemLocation, _ uint32, handle cu.CUstream) error {
	return d.onStream(handle, func(s *stream) error {
		r, err := d.region(addr, size)
		if err == nil && r.Kind != mem.Managed {
			err = invalid("only managed memory can be prefetched")
		}
		return cmp.Or(s.notCapturing(), err)
	})
}

func (d *Driver) pointerGetAttribute(value unsafe.Pointer, attr cu.CUpointer_attribute, addr cu.CUdeviceptr) error {
	r, err := d.region(addr, 1)
	switch {
	case err != nil:
		return err
	case attr == cu.CU_POINTER_ATTRIBUTE_IS_MANAGED:
		return put((*uint32)(value), flag[uint32](r.Kind == mem.Managed))
	case attr == cu.CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
		return put((*uint64)(value), r.Addr)
	case attr == cu.CU_POINTER_ATTRIBUTE_RANGE_SIZE:
		return put((*uintptr)(value), uintptr(r.Size))
	case attr == cu.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
		return d.locked(func() error {
			return put((*cu.CUdevice)(value), cmp.Or(d.owners[cu.CUdeviceptr(r.Addr)], new(pool)).device)
		})
	case attr != cu.CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
		return lacking(attr.String())
	case r.Kind == mem.Pinned:
		return put((*cu.CUmemorytype)(value), cu.CU_MEMORYTYPE_HOST)
	}
	return put((*cu.CUmemorytype)(value), cu.CU_MEMORYTYPE_DEVICE)
}

func (d *Driver) memGetAddressRange(start *cu.CUdeviceptr, size *uintptr, addr cu.CUdeviceptr) error {
	r, err := d.region(addr, 1)
	if err == nil {
		_, _ = put(start, cu.CUdeviceptr(r.Addr)), put(size, uintptr(r.Size)) // Either may be nil.
	}
	return err
}

func (d *Driver) memPoolCreate(handle *cu.CUmemoryPool, props *cu.CUmemPoolProps) error {
	if props == nil || d.checkDevice(cu.CUdevice(props.Location.Id)) != nil {
		return cu.CUDA_ERROR_INVALID_VALUE
	}
	return d.locked(func() error { return put(handle, add(d, d.pools, &pool{device: cu.CUdevice(props.Location.Id)})) })
}

func (d *Driver) memPoolGetAttribute(handle cu.CUmemoryPool, attr cu.CUmemPool_attribute, value unsafe.Pointer) error {
	return with(d, d.pools, handle, func(p *pool) error {
		if attr == cu.CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC {
			return put((*int32)(value), 0) // Freed memory is kept apart, so that a use of it is found.
		}
		if attr != cu.CU_MEMPOOL_ATTR_USED_MEM_CURRENT && attr != cu.CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT {
			return lacking(attr.String())
		}
		return put((*uint64)(value), uint64(p.used))
	})
}

// checkPool is all there is to do for a call about what a pool keeps or shares.
func (d *Driver) checkPool(handle cu.CUmemoryPool) error {
	return with(d, d.pools, handle, func(*pool) error { return nil })
}

func (d *Driver) memPoolSetAttribute(handle cu.CUmemoryPool, _ cu.CUmemPool_attribute, _ unsafe.Pointer) error {
	return d.checkPool(handle)
}

func (d *Driver) memPoolSetAccess(handle cu.CUmemoryPool, _ *cu.CUmemAccessDesc, _ uintptr) error {
	return d.checkPool(handle)
}

func (d *Driver) memPoolTrimTo(handle cu.CUmemoryPool, _ uintptr) error { return d.checkPool(handle) }
