package nccl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/option"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libnccl"
)

// An Option changes how a communicator behaves.
type Option func(*options)

type options struct {
	timeout time.Duration
}

// WithTimeout aborts the communicator when a call, or the work that it queued, has
// not ended after this long. That includes what was on the stream before it. The
// default is 10 minutes, and 0 means never.
func WithTimeout(span time.Duration) Option {
	return func(o *options) { o.timeout = span }
}

// NewComm joins a communicator of size ranks, by ncclCommInitRankConfig. It blocks
// until all have joined with the same ID, or ctx ends. The caller closes the result.
func NewComm(ctx context.Context, dev *cuda.Device, id ID, rank, size int, opts ...Option) (*Comm, error) {
	r, err := prepare(ctx, dev, rank, size, opts)
	if err == nil {
		err = join(ctx, id, r)
	}
	if err != nil {
		return nil, fault.Wrap("nccl.NewComm", err)
	}
	return newComm(r), nil
}

// NewComms returns a communicator within this process, with rank i on devs[i]. The
// caller closes each rank. If one fails, all are aborted.
func NewComms(ctx context.Context, devs []*cuda.Device, opts ...Option) ([]*Comm, error) {
	ranks, err := joinAll(ctx, devs, opts)
	if err != nil {
		return nil, fault.Wrap("nccl.NewComms", err)
	}
	var comms []*Comm
	for _, r := range ranks {
		comms = append(comms, newComm(r))
	}
	return comms, nil
}

func joinAll(ctx context.Context, devs []*cuda.Device, opts []Option) (ranks []*rank, err error) {
	if len(devs) == 0 {
		return nil, fault.Invalidf("there are no devices")
	}
	for i, dev := range devs {
		r, err := prepare(ctx, dev, i, len(devs), opts)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(ranks, func(other *rank) bool { return other.dev == r.dev }) {
			return nil, fault.Invalidf("device %d is there twice, and can have only one rank", r.dev.Ordinal)
		}
		ranks = append(ranks, r)
	}
	for _, r := range ranks {
		r.siblings = ranks
	}
	id, err := NewID()
	if err != nil {
		return nil, err
	}
	return ranks, join(ctx, id, ranks...)
}

// prepare checks the arguments, and returns a rank that is yet to join.
func prepare(ctx context.Context, dev *cuda.Device, number, size int, opts []Option) (*rank, error) {
	// Before this, NCCL writes straight into the buffer of a peer in the same process,
	// and our pools do not let other devices in.
	const oldestMinor = 23
	o := option.Apply(&options{timeout: 10 * time.Minute}, opts)
	d, err := (*core.DeviceRef)(dev).Get()
	switch {
	case err != nil:
		return nil, err
	case ctx == nil:
		return nil, fault.Invalidf("the context is nil")
	case size < 1 || size > math.MaxInt32 || number < 0 || number >= size:
		return nil, fault.Invalidf("a communicator of %d ranks cannot have a rank %d", size, number)
	case o.timeout < 0:
		return nil, fault.Invalidf("the timeout %v is negative", o.timeout)
	}
	major, minor, err := Version()
	if err == nil && major <= 2 && minor < oldestMinor {
		err = fmt.Errorf("NCCL is %d.%d, and 2.%d is needed: upgrade it: %w", major, minor, oldestMinor, errors.ErrUnsupported)
	}
	return newRank(d, number, size, o.timeout), cmp.Or(err, ctx.Err())
}

// join starts every rank, and waits for them. They are all siblings.
func join(ctx context.Context, id ID, ranks ...*rank) (err error) {
	if id == (ID{}) {
		return fault.Invalidf("the ID is zero: take it from NewID")
	}
	// Before 2.27, NCCL keeps the work that goes on in the background with the calling thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err = start(id, ranks); err == nil {
		err = core.Poll(ctx, func() (all bool, err error) {
			all = true
			for _, r := range ranks {
				ok, failure := idle(r.handle)
				all, err = all && ok, cmp.Or(err, failure)
			}
			return all, err
		})
	}
	if err == nil {
		return nil
	}
	_ = ranks[0].abort(err)
	if ctx.Err() != nil {
		return fmt.Errorf("not all of the %d ranks have joined: %w", ranks[0].size, err)
	}
	return err
}

// start begins the ranks' joining. One thread may do that for several only in a group.
func start(id ID, ranks []*rank) (err error) {
	if len(ranks) > 1 {
		if err := libnccl.GroupStart(); err != nil {
			return explained(err)
		}
		defer func() { err = cmp.Or(err, begun(libnccl.GroupEnd())) }()
	}
	for _, r := range ranks {
		err = cmp.Or(err, r.dev.Do("", func() error {
			config := libnccl.NewConfig()
			config.Blocking = 0
			return begun(libnccl.CommInitRankConfig(&r.handle, int32(r.size), id.raw, int32(r.number), &config))
		}))
	}
	return cmp.Or(errors.Unwrap(err), err)
}

// NoColor is the colour of a rank that [Comm.Split] leaves out.
const NoColor = libnccl.NCCL_SPLIT_NOCOLOR

// Split returns this rank of a new communicator, of the ranks that give the same
// colour, by ncclCommSplit. They are numbered in the order of their keys, and then
// of their ranks in c. For [NoColor] the result is nil; otherwise the caller closes it.
//
// It waits for c's queued work, and for every rank of c to call it, each on its own
// goroutine. If ctx ends while it waits for those, c is aborted.
func (c *Comm) Split(ctx context.Context, color, key int) (*Comm, error) {
	const name = "nccl.Comm.Split"
	var child *rank
	err := c.usable()
	switch {
	case err != nil:
	case c.group != nil:
		err = fault.Invalidf("a split cannot be part of a group")
	case color < NoColor || color > math.MaxInt32 || key != int(int32(key)):
		err = fault.Invalidf("the colour %d or the key %d is out of range", color, key)
	default:
		if err = core.Poll(ctx, c.r.link.Pending()); err == nil {
			err = c.h.Do(name, func() (err error) {
				child, err = c.r.split(ctx, color, key)
				return err
			})
		}
	}
	if err != nil || child == nil {
		return nil, fault.Wrap(name, err)
	}
	return newComm(child), nil
}

func (r *rank) split(ctx context.Context, color, key int) (*rank, error) {
	if err := r.lock(); err != nil {
		return nil, err
	}
	defer r.mu.Unlock()
	r.child = 0
	err := begun(libnccl.CommSplit(r.handle, int32(color), int32(key), &r.child, nil))
	if err == nil {
		err = r.finish(ctx)
	}
	if err != nil {
		return nil, r.abort(err)
	}
	if color == NoColor {
		return nil, nil
	}
	child := newRank(r.dev, 0, 0, r.timeout)
	child.handle = r.child
	var number, size int32
	if err := cmp.Or(child.finish(ctx), libnccl.CommUserRank(child.handle, &number), libnccl.CommCount(child.handle, &size)); err != nil {
		return nil, child.abort(err)
	}
	child.number, child.size = int(number), int(size)
	return child, nil
}
