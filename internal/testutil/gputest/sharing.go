package gputest

import (
	"slices"
	"testing"

	"github.com/cugo/cugo/cuda"
)

// An Adder queues y[0] += x[0].
type Adder func(s *cuda.Stream, x, y *cuda.Buffer[float32]) error

// SharesInputAndOrdersOutput fails the test unless add counts as a read of x, which runs
// beside another stream's, and as a write of y, which waits for another stream's read.
func SharesInputAndOrdersOutput(t *testing.T, dev *cuda.Device, add Adder) {
	t.Helper()
	held, free, other := Own(dev.NewStream())(t), Own(dev.NewStream())(t), Own(dev.NewStream())(t)
	one := func(value float32) *cuda.Buffer[float32] { return Own(cuda.Upload(free, []float32{value}))(t) }
	x, y, heldY, otherY, before := one(1), one(10), one(20), one(30), one(0)
	k := Load(t, dev)
	// A kernel's first launch may load its code, and wait for the whole device to do so.
	Do(t, add(free, x, y), free.Synchronize(t.Context()))

	// If free waits for held, Block gives up in the end and fails the test.
	release := k.Block(t, held)
	defer release()
	Do(t, add(held, x, heldY), add(free, x, y), free.Synchronize(t.Context()))

	// The round trip on a third stream gives a write that does not wait its chance to run.
	Do(t, cuda.Copy(held, before, y), add(free, x, y))
	written := Own(dev.NewEvent())(t)
	Do(t, written.Record(free), add(other, x, otherY), other.Synchronize(t.Context()))
	if Get(written.Done())(t) {
		t.Error("the write of y did not wait for another stream's read")
	}
	release()
	var got []float32
	for _, b := range []*cuda.Buffer[float32]{before, y, heldY, otherY} {
		got = append(got, Get(cuda.Download(free, b))(t)...)
	}
	if want := []float32{12, 13, 21, 31}; !slices.Equal(got, want) {
		t.Errorf("the copy of y and the three sums are %v, want %v", got, want)
	}
}
