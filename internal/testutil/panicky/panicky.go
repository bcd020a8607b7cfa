// Package panicky has Go kernels that panic on demand, for the tests of which waits are told.
package panicky

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/core"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
)

// A Rig is the kernels on a test's device.
type Rig struct {
	Dev    *cuda.Device
	S      *cuda.Stream
	Module *cuda.Module
	// Mark takes a slice and an int, and each thread sets the element at that index plus its own.
	// MarkAt takes a pointer to the index.
	Mark, MarkAt *cuda.Kernel

	t testing.TB
}

// Open returns a rig that lasts until the test ends. The test fails if it leaks a mailbox.
func Open(t testing.TB) *Rig {
	t.Helper()
	var opened *core.Device
	var before int
	t.Cleanup(func() { // It runs after the device has been waited for.
		if core.Reap(); opened != nil && opened.MailboxesInUse() > before {
			t.Errorf("%d mailboxes are still in use, and %d were before", opened.MailboxesInUse(), before)
		}
	})
	dev, s := gt.Open(t)
	opened = (*core.DeviceRef)(dev).Peek()
	before = opened.MailboxesInUse()
	k := gt.Own(LoadKernels(dev))(t)
	return &Rig{dev, s, k.Module, k.Untyped.MarkInt32, k.Untyped.MarkAt, t}
}

// Stream returns a new stream.
func (r *Rig) Stream() *cuda.Stream { return gt.Own(r.Dev.NewStream())(r.t) }

// Event returns a new event.
func (r *Rig) Event() *cuda.Event { return gt.Own(r.Dev.NewEvent())(r.t) }

// Word returns a buffer of one element, 0, that is ready for any stream.
func (r *Rig) Word() *cuda.Buffer[int32] {
	s := gt.Get(r.Dev.NewStream())(r.t)
	x := gt.Own(cuda.Upload(s, []int32{0}))(r.t)
	gt.Do(r.t, s.Synchronize(r.t.Context()), s.Close())
	return x
}

// Run launches one thread that marks x[index]. For a [Rig.Word], any index but 0 panics, and
// serves as that panic's name.
func (r *Rig) Run(s *cuda.Stream, x *cuda.Buffer[int32], index int) error {
	return r.Mark.Launch(s, cuda.LaunchConfig{}, x, index)
}

// Hears waits for s, which must report the panics with those indices.
func (r *Rig) Hears(s *cuda.Stream, indices ...int) {
	r.t.Helper()
	Want(r.t, s.Synchronize(r.t.Context()), indices...)
}

var indexText = regexp.MustCompile(`out of range \[(\d+)\]`)

// Indices returns those of the panics that an error names, in order.
func Indices(err error) (indices []int) {
	for _, match := range indexText.FindAllStringSubmatch(fmt.Sprint(err), -1) {
		i, _ := strconv.Atoi(match[1])
		indices = append(indices, i)
	}
	return indices
}

// Want fails the test unless err is the panics with those indices, in order. An index of 0
// stands for no panic.
func Want(t testing.TB, err error, indices ...int) {
	t.Helper()
	want := slices.DeleteFunc(indices, func(i int) bool { return i == 0 })
	if !slices.Equal(Indices(err), want) || err != nil && len(want) == 0 {
		t.Errorf("want the panics %d, got: %v", want, err)
	} else if err != nil {
		gt.Refused(t, err, cuda.ErrPanic)
	}
}
