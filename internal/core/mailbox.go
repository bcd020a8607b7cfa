package core

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/cugo/cugo/internal/compiler/abi"
	"github.com/cugo/cugo/sys/libcuda"
)

// mail guards every mailbox and every panicLog. It is one lock because a panic passes from
// stream to stream, across devices too. Nobody calls the driver or takes another lock with it.
var mail sync.Mutex

// An Explainer turns the record of one kernel's panic into an error. It may be called after the
// kernel's module has been unloaded.
type Explainer func(abi.Record) error

// A mailbox is an [abi.Record] in pinned memory, where kernels leave their first panic.
//
// The host may read it at any time, but empties it only when no kernel can be using it: over
// PCIe, the device's atomic operations are not atomic for the host.
type mailbox struct {
	dev     *Device
	record  *abi.Record
	address uint64 // of the record, for the device
	refs    int
	kernels []*Explainer // that have been given the address
	watch
}

// A ticket has the kernel's index in its low bits. The rest is the number of the operation,
// counted from the first that the mailbox is watched for.
const kernelBits = 24

// reporter returns the argument for a kernel in the watch's operation with that number.
func (b *mailbox) reporter(kernel *Explainer, operation uint64) abi.Reporter {
	i := slices.Index(b.kernels, kernel)
	if i < 0 {
		i, b.kernels = len(b.kernels), append(b.kernels, kernel)
	}
	return abi.Reporter{Record: b.address, Ticket: operation<<kernelBits | uint64(i)}
}

// load returns the record. Unless it is full, only its state is read.
func (b *mailbox) load() abi.Record {
	from := b.record
	r := abi.Record{State: atomic.LoadUint32(&from.State)}
	if r.State != abi.Full {
		return r
	}
	r.Site, r.Ticket = atomic.LoadUint32(&from.Site), atomic.LoadUint64(&from.Ticket)
	r.X, r.Y = atomic.LoadUint64(&from.X), atomic.LoadUint64(&from.Y)
	for axis := range 3 {
		r.Block[axis], r.Thread[axis] = atomic.LoadUint32(&from.Block[axis]), atomic.LoadUint32(&from.Thread[axis])
	}
	return r
}

// explain returns the panic in a full record that one of the mailbox's kernels has written.
func (b *mailbox) explain(r abi.Record) *kernelPanic {
	if i := r.Ticket % (1 << kernelBits); i < uint64(len(b.kernels)) {
		return &kernelPanic{err: (*b.kernels[i])(r)}
	}
	return &kernelPanic{err: errors.New("a kernel has panicked in a raw launch of a graph that was closed before it ended")}
}

func (b *mailbox) empty() {
	if atomic.LoadUint32(&b.record.State) != abi.Empty { // A store is far slower.
		atomic.StoreUint32(&b.record.State, abi.Empty)
	}
}

// release drops a reference. b may be nil.
func (b *mailbox) release() {
	if b == nil {
		return
	}
	if b.refs--; b.refs > 0 {
		return
	}
	b.empty()
	clear(b.kernels)
	b.kernels = b.kernels[:0]
	b.dev.office.spare = append(b.dev.office.spare, b)
}

// A postOffice has a device's mailboxes, which are never freed, since that stalls the device.
type postOffice struct {
	made     int
	spare    []*mailbox
	ofGraphs map[*mailbox]struct{} // Raw launches may use these without being watched.
	foreign  *mailbox              // for all the graphs that other code captures

	strays  panicLog    // what unwatched launches have left
	orphans []*panicLog // of streams that were freed with panics that nobody has heard of

	opening  sync.Mutex // taken before mail
	handOver libcuda.CUfunction
}

// MailboxesInUse returns the number that work or graphs still hold, for a test of leaks.
func (d *Device) MailboxesInUse() int {
	mail.Lock()
	defer mail.Unlock()
	n := d.office.made - len(d.office.spare)
	if d.office.foreign != nil {
		n--
	}
	return n
}

// takeMailbox returns an empty mailbox with one reference. The caller has made sure of a spare one.
func (d *Device) takeMailbox() *mailbox {
	last := len(d.office.spare) - 1
	b := d.office.spare[last]
	d.office.spare, b.refs = d.office.spare[:last], 1
	return b
}

// lockMail takes the lock, unless it fails, at a time when the device has n spare mailboxes.
func (d *Device) lockMail(n int) error {
	mail.Lock()
	for len(d.office.spare) < n {
		mail.Unlock()
		slab, err := d.newMailboxes()
		if err != nil {
			return err
		}
		mail.Lock()
		d.office.made += len(slab)
		for i := range slab {
			d.office.spare = append(d.office.spare, &slab[i])
		}
	}
	return nil
}

// newMailboxes allocates a slab of them, in a way that leaves every capture intact.
func (d *Device) newMailboxes() ([]mailbox, error) {
	type line struct { // Each has a cache line to itself.
		abi.Record
		_ [64 - unsafe.Sizeof(abi.Record{})]byte
	}
	const count, size = 1024, unsafe.Sizeof(line{})
	var host unsafe.Pointer
	var address libcuda.CUdeviceptr
	err := d.Relaxed(func() error {
		if err := libcuda.MemHostAlloc(&host, count*size, libcuda.CU_MEMHOSTALLOC_PORTABLE|libcuda.CU_MEMHOSTALLOC_DEVICEMAP); err != nil {
			return err
		}
		return libcuda.MemHostGetDevicePointer(&address, host, 0)
	})
	if err != nil {
		return nil, err
	}
	lines, slab := unsafe.Slice((*line)(host), count), make([]mailbox, count)
	clear(lines)
	for i := range slab {
		slab[i] = mailbox{dev: d, record: &lines[i].Record, address: uint64(address) + uint64(i)*uint64(size)}
	}
	return slab, nil
}
