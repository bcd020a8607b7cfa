package nccl

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"unsafe"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libcuda"
	"github.com/cugo/cugo/sys/libnccl"
)

// A call is an operation that is yet to be given to NCCL.
type call struct {
	name     string
	s        *core.Stream
	c        *Comm
	dst, src *core.Span
	issue    func(args) error
	self     selfRole
	// onlyReads says that this rank receives nothing, and dst merely repeats src.
	onlyReads bool

	args args
	held *core.Set // in a group, what it uses
}

type args struct {
	dst, src unsafe.Pointer
	comm     libnccl.Comm
	stream   libcuda.CUstream
}

type selfRole int

const (
	sendsToSelf selfRole = iota + 1
	receivesFromSelf
)

func newCall(name string, s *cuda.Stream, c *Comm, dst, src *core.Span, issue func(args) error) *call {
	return &call{name: name, s: (*core.Stream)(s), c: c, dst: dst, src: src, issue: issue}
}

// usable says why c cannot be given a call now.
func (c *Comm) usable() error {
	if err := c.open(); err != nil {
		return err
	}
	if c.group == nil && c.r.grouped.Load() {
		return fault.Invalidf("the communicator is in a group, whose body must use the one that it is given")
	}
	return c.r.link.Err()
}

// submit queues the call or adds it to its group, unless its arguments have a problem.
func (k *call) submit(problems ...error) error {
	err := cmp.Or(k.c.usable(), k.dst.Err(), k.src.Err(), cmp.Or(problems...))
	switch stream := k.s.Handle(); {
	case err != nil:
	case stream == nil:
		err = fault.Unset("stream")
	case stream.Device() != k.c.r.dev:
		err = fault.Invalidf("the stream is on device %d and the communicator on device %d", stream.Device().Ordinal, k.c.r.dev.Ordinal)
	case k.c.group != nil:
		err = k.c.group.add(k)
	default:
		err = submit(k.name, []*call{k})
	}
	err = k.s.Fail(k.name, err)
	if err != nil && k.c != nil && k.c.group != nil {
		k.c.group.fail(err)
	}
	return err
}

// use declares the call's access to its buffers, and keeps its communicator alive for op.
func (k *call) use(op *core.Op) error {
	if k.held != nil {
		op.WillRun(k.held)
		return op.UseSet(k.held)
	}
	access := core.Write
	if k.onlyReads {
		access = core.Read
	}
	dst, dstErr := op.Span(k.dst, access)
	src, srcErr := op.Span(k.src, core.Read)
	k.args.dst, k.args.src = unsafe.Pointer(libcuda.Pointer[byte](dst)), unsafe.Pointer(libcuda.Pointer[byte](src))
	return cmp.Or(dstErr, srcErr, op.Use(k.c.h))
}

// checkSelf makes sure that what a rank sends to itself, it receives.
func checkSelf(calls []*call, r *rank) error {
	var sizes [receivesFromSelf + 1][]int
	for _, k := range calls {
		if k.self != 0 && k.c.r == r {
			sizes[k.self] = append(sizes[k.self], k.dst.Size())
		}
	}
	if sent, received := sizes[sendsToSelf], sizes[receivesFromSelf]; !slices.Equal(sent, received) {
		return fault.Invalidf("rank %d sends itself %v bytes and receives %v: do both in one group", r.number, sent, received)
	}
	return nil
}

// submit queues some calls as one group of NCCL's.
func submit(name string, calls []*call) error {
	var streams []*core.Stream
	var ranks []*rank
	for _, k := range calls {
		streams, ranks = append(streams, k.s), append(ranks, k.c.r)
	}
	slices.SortFunc(ranks, func(a, b *rank) int { return cmp.Compare(a.order, b.order) })
	ranks = slices.Compact(ranks)
	for _, r := range ranks {
		if err := checkSelf(calls, r); err != nil {
			return err
		}
	}
	return core.SubmitAll(name, streams, func(ops map[*core.Stream]*core.Op) error {
		for _, k := range calls {
			op := ops[k.s]
			if op.Capturing() != ops[calls[0].s].Capturing() {
				return fault.Invalidf("some of the group's streams are being captured, and others are not")
			}
			if err := k.use(op); err != nil {
				return err
			}
		}
		for _, k := range calls {
			if err := ops[k.s].UseLink(&k.c.r.link); err != nil {
				return err
			}
			k.args.comm, k.args.stream = k.c.r.handle, ops[k.s].Raw()
		}
		return issue(calls, ranks)
	})
}

// issue returns once NCCL is finished with the streams. The caller has them, and a locked thread.
func issue(calls []*call, ranks []*rank) error {
	for i, r := range ranks {
		if err := r.lock(); err != nil {
			unlock(ranks[:i])
			return err
		}
	}
	err := libnccl.GroupStart()
	for _, k := range calls {
		if err == nil {
			err = begun(k.issue(k.args))
		}
	}
	err = cmp.Or(err, begun(libnccl.GroupEnd()))
	for _, r := range ranks {
		if err == nil {
			err = r.finishInTime()
		}
	}
	unlock(ranks)
	if err == nil {
		return nil
	}
	for _, r := range ranks {
		_ = r.abort(err)
	}
	for _, r := range ranks {
		r.awaitGone() // Until then its thread might still use a stream.
	}
	return ranks[0].link.Err()
}

func unlock(ranks []*rank) {
	for _, r := range ranks {
		r.mu.Unlock()
	}
}

func (r *rank) finishInTime() error {
	if r.timeout == 0 {
		return r.finish(context.Background())
	}
	ctx, cancel := context.WithTimeout(context.Background(), r.timeout)
	defer cancel()
	err := r.finish(ctx)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil {
		return r.timedOut()
	}
	return err
}
