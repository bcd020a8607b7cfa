package core

import (
	"slices"

	"github.com/cugo/cugo/internal/compiler/abi"
)

// A watch says that what is in a mailbox comes from some operations of one stream.
type watch struct {
	q           *queue // nil if the mailbox is not watched
	first, last uint64 // the operations
	noticed     bool   // its panic is in the stream's log

	// These are explained at Op.WatchGraph.
	source *mailbox // the graph's, whose record is to be moved into this one
	keeps  *mailbox // where the first operation moves an earlier record
}

// mostKernels bounds the kernels that share a stream's mailbox, and so a launch's search.
const mostKernels = 64

// Reporter returns the argument through which a kernel in this operation reports a panic.
// The panic then goes to the waits that cover the operation or, in a capture, a launch of the graph.
func (op *Op) Reporter(kernel *Explainer) (abi.Reporter, error) {
	if op.Capturing() {
		return op.graphReporter(kernel)
	}
	if err := op.q.dev.lockMail(1); err != nil {
		return abi.Reporter{}, err
	}
	defer mail.Unlock()
	l := &op.q.panics
	b := l.current
	if b == nil || !l.canExtend(b) || len(b.kernels) == mostKernels && !slices.Contains(b.kernels, kernel) {
		b = op.q.dev.takeMailbox()
		l.current = b
		op.watch(b)
	}
	b.last = op.Mark().seq
	return b.reporter(kernel, b.last-b.first), nil
}

// canExtend reports whether the stream's next operation can join the watch on a mailbox.
// A record keeps only the first panic. So once somebody has taken a view of the stream, later
// operations start a new watch: else a panic that was reported would hide one that was not.
func (l *panicLog) canExtend(b *mailbox) bool {
	return b.q != nil && &b.q.panics == l && b.first > l.viewed
}

// watch starts a watch at this operation, which takes over one reference to the mailbox.
func (op *Op) watch(b *mailbox) {
	seq := op.Mark().seq
	b.watch = watch{q: op.q, first: seq, last: seq}
	op.addLead(lead{seq: seq, box: b})
}

// check enters the watched mailbox's panic in the stream's log, if it has a new one.
// The first of its operations has begun, and the others may be running.
func (b *mailbox) check() {
	if b.noticed {
		return
	}
	from := b
	if b.source != nil {
		from = b.source
	}
	r := from.load()
	if b.source != nil {
		// The move marks this record before it empties the other. So if there is no mark
		// yet, what was just read cannot be from a later launch.
		if moved := b.load(); moved.State != abi.Empty {
			r = moved
		}
	}
	if r.State == abi.Full {
		b.noticed = true
		b.q.panics.note(from.explain(r), min(b.first+r.Ticket>>kernelBits, b.last))
	}
}

// endWatch is for a mailbox that has been checked after its last operation.
func (b *mailbox) endWatch() {
	w := b.watch
	b.watch = watch{}
	if w.q.panics.current == b {
		w.q.panics.current = nil
	}
	if w.source == nil { // Otherwise, the move may be still to come.
		b.empty()
	}
	w.source.release()
	w.keeps.release()
	b.release()
}
