package nccl

import (
	"errors"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/ffi"
	"github.com/cugo/cugo/sys/libnccl"
)

// ErrAborted means that the communicator has failed or was aborted. The error
// has the cause too. The communicator can only be closed; its device still works.
var ErrAborted = errors.New("the communicator was aborted")

// Version loads the library, and returns its version.
func Version() (major, minor int, err error) {
	var code int32
	err = libnccl.GetVersion(&code)
	v := ffi.LibraryVersion(int(code))
	return v.Major, v.Minor, fault.Wrap("nccl.Version", err)
}

// A Comm is one rank of a communicator.
type Comm struct {
	h     *core.Handle
	r     *rank
	group *group // for one that a group's body is given
}

func newComm(r *rank) *Comm {
	go r.watchErrors()
	go r.watchTime()
	return &Comm{h: core.NewHandle(&core.Resource{What: "communicator", Dev: r.dev, Free: r.free}), r: r}
}

func (c *Comm) open() error {
	if c == nil || c.h == nil {
		return fault.Unset("communicator")
	}
	return c.h.Err()
}

// peek returns the rank for its fixed facts, which are zero if there is none.
func (c *Comm) peek() *rank {
	if c == nil || c.r == nil {
		return new(rank)
	}
	return c.r
}

// Rank returns this rank's number, from 0.
func (c *Comm) Rank() int { return c.peek().number }

// Size returns the number of ranks.
func (c *Comm) Size() int { return c.peek().size }

// Device returns the rank's device.
func (c *Comm) Device() *cuda.Device {
	if dev := c.peek().dev; dev != nil {
		return (*cuda.Device)(dev.Ref())
	}
	return nil
}

// Raw returns the library's handle, or 0 after Close or an abort. Calls on it do
// not block, and must not overlap this package's.
func (c *Comm) Raw() libnccl.Comm {
	if c.Err() != nil {
		return 0
	}
	return c.r.handle
}

// Err returns nil for as long as the communicator can be used.
func (c *Comm) Err() error {
	err := c.open()
	if err == nil {
		err = c.r.link.Err()
	}
	return fault.Wrap("nccl.Comm.Err", err)
}

// Abort ends the rank's work without waiting for the others, by ncclCommAbort, as
// after a wait that was cancelled. It does not block, may be repeated, and works
// after Close too. It also aborts the other ranks from the same [NewComms].
func (c *Comm) Abort() error {
	if c == nil || c.r == nil {
		return fault.Wrap("nccl.Comm.Abort", fault.Unset("communicator"))
	}
	_ = c.r.abort(errors.New("its Abort method was called"))
	return nil
}

// Close drops your reference. The rank leaves the communicator once queued work and
// graphs are finished with it. If they are now, Close waits until the other ranks
// have been sent all that they need, for 10 seconds at most, so that the process may exit.
func (c *Comm) Close() error {
	if c.open() != nil {
		return nil
	}
	err := c.h.Close()
	if c.r.left.Load() && c.r.siblings == nil {
		c.r.awaitGone()
	}
	return fault.Wrap("nccl.Comm.Close", err)
}
