package core

import (
	_ "embed"
	"slices"
	"unsafe"

	"github.com/cugo/cugo/internal/ffi"
	"github.com/cugo/cugo/sys/libcuda"
)

//go:embed handover.ptx
var handOverPTX string

// ExpectPanics prepares the device for kernels that can panic. Loading code waits for running
// kernels, so that is best done when theirs is loaded. The caller has the context current.
func (d *Device) ExpectPanics() error {
	_, err := d.handOverKernel()
	if err == nil {
		err = d.lockMail(1)
	}
	if err == nil {
		mail.Unlock()
	}
	return err
}

func (d *Device) handOverKernel() (libcuda.CUfunction, error) {
	o := &d.office
	o.opening.Lock()
	defer o.opening.Unlock()
	if o.handOver != 0 {
		return o.handOver, nil
	}
	var module libcuda.CUmodule
	if err := libcuda.ModuleLoadDataEx(&module, unsafe.Pointer(ffi.CString(handOverPTX)), 0, nil, nil); err != nil {
		return 0, err
	}
	err := libcuda.ModuleGetFunction(&o.handOver, module, ffi.CString("hand_over"))
	return o.handOver, err
}

// A handover is the move of a graph's record to another mailbox.
type handover struct {
	after    Mark      // the last launch that the record is about
	records  [2]uint64 // the kernel's arguments: to and from
	pointers [2]unsafe.Pointer
	config   libcuda.CUlaunchConfig
}

// WatchGraph makes this operation answer for the panics of the sets that were given to
// [Op.WillRun]. It must come just before the launch of their graph, with the context current.
//
// Every launch of a node reports to the same mailbox. Usually that is enough: the launch
// before has been waited for, or no wait can tell the two apart. Otherwise a small kernel goes
// between them, and moves the record to a spare mailbox, which takes over the earlier watch.
func (op *Op) WatchGraph() error {
	boxes := op.mailboxes
	if len(boxes) == 0 {
		return nil
	}
	op.mailboxes = boxes[:0]
	op.Raw()
	// All are taken in one step, after the claims, so racing launches cannot wait in a cycle.
	if err := op.q.dev.lockMail(len(boxes)); err != nil {
		return err
	}
	moves, seq := Local[[]handover](op), op.Mark().seq
	*moves = (*moves)[:0]
	for _, b := range boxes {
		switch {
		case op.q.panics.canExtend(b) || b.q == op.q && b.last == seq:
			b.last = seq
		case b.q == nil:
			b.collectStray()
			b.refs++
			op.watch(b)
		default:
			*moves = append(*moves, op.takeOver(b))
		}
	}
	mail.Unlock()
	for i := range *moves {
		if err := op.handOver(&(*moves)[i]); err != nil {
			return err
		}
	}
	return nil
}

// takeOver gives a mailbox's watch to a spare one, and starts this operation's. The caller has the lock mail.
func (op *Op) takeOver(b *mailbox) handover {
	heir := op.q.dev.takeMailbox()
	heir.watch = b.watch
	heir.source = b // It has the reference of the earlier watch.
	for i, d := range slices.Backward(b.q.panics.leads) {
		if d.box == b {
			b.q.panics.leads[i].box = heir
			break
		}
	}
	b.refs++
	op.watch(b)
	heir.refs++
	b.keeps = heir
	return handover{after: Mark{heir.q, heir.last}, records: [2]uint64{heir.address, b.address}}
}

// handOver queues a move.
func (op *Op) handOver(h *handover) error {
	kernel, err := op.q.dev.handOverKernel()
	if err == nil && h.after.q != op.q {
		err = op.waitFor(h.after)
	}
	if err != nil {
		return err
	}
	h.pointers = [2]unsafe.Pointer{unsafe.Pointer(&h.records[0]), unsafe.Pointer(&h.records[1])}
	h.config = libcuda.CUlaunchConfig{GridDimX: 1, GridDimY: 1, GridDimZ: 1, BlockDimX: 1, BlockDimY: 1, BlockDimZ: 1, HStream: op.q.raw}
	return libcuda.LaunchKernelEx(&h.config, kernel, &h.pointers[0], nil)
}
