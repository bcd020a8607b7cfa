package tensortest

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/cugo/cugo/cuda"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/sim"
	"github.com/cugo/cugo/tensor"
)

// Side is the number of rows and of columns in the matrices that a [Mover] gets.
const Side = 16

// A Matrix is contiguous, and Side×Side.
type Matrix = *tensor.Tensor[float32]

// A Mover queues dst = src on a stream of its own, by the operation under test.
type Mover func(dst, src Matrix) error

// Identity returns the identity matrix, with which a product can be a [Mover].
func Identity(t testing.TB, s *cuda.Stream) Matrix {
	m := gt.Own(tensor.Alloc[float32](s, Side, Side))(t)
	gt.Do(t, tensor.Fill(s, m, 0), tensor.Fill(s, m.Diagonal(0, 1), 1), s.Synchronize(t.Context()))
	return m
}

// A lane is a stream with its mover, and a matrix that no other lane writes.
type lane struct {
	s    *cuda.Stream
	move Mover
	own  Matrix
}

// RanWithMoreQueues reports whether the test has been run in a child process, as it is on a GPU.
// That has 8 queues by default, and a blocked stream holds up the streams that share its queue.
func RanWithMoreQueues(t *testing.T) bool {
	if sim.Enabled() || testenv.InChild(t) {
		return false
	}
	testenv.RunChild(t, "CUDA_DEVICE_MAX_CONNECTIONS=32")
	return true
}

// CheckOrder fails the test unless an operation waits for the work on other streams that it
// conflicts with, and for no other. newMover returns the operation for one stream.
func CheckOrder(t *testing.T, newMover func(*cuda.Stream) Mover) {
	if RanWithMoreQueues(t) {
		return
	}
	dev, s := gt.Open(t)
	k := gt.Load(t, dev)
	const readers = 8
	blocks := gt.Own(tensor.Alloc[float32](s, (readers+2)*Side, Side))(t)
	block := func(i int) Matrix { return blocks.Slice(0, i*Side, (i+1)*Side) }
	shared := block(readers + 1)
	var lanes []lane
	for i := range readers + 1 {
		own := gt.Own(dev.NewStream())(t)
		lanes = append(lanes, lane{own, newMover(own), block(i)})
	}
	blocked, next := lanes[0], lanes[1]
	reset := func() {
		gt.Do(t, tensor.Fill(s, blocks, 0), tensor.Fill(s, shared, 7), s.Synchronize(t.Context()))
	}
	reset()
	for _, l := range lanes { // A first call may load code, which waits for every stream.
		gt.Do(t, l.move(l.own, shared), l.s.Synchronize(t.Context()))
	}
	holds := func(what string, m Matrix, want float32) {
		got := gt.Get(tensor.Download(s, m))(t)
		if i := slices.IndexFunc(got, func(x float32) bool { return x != want }); i >= 0 {
			t.Errorf("%s: element %d is %v, want %v", what, i, got[i], want)
		}
	}

	reset()
	release := k.Block(t, blocked.s)
	gt.Do(t, blocked.move(blocked.own, shared), next.move(next.own, blocked.own))
	MustWait(t, next.s, "a read after a write")
	release()
	holds("a read after a write", next.own, 7)

	reset()
	release = k.Block(t, blocked.s)
	gt.Do(t, blocked.move(blocked.own, shared), next.move(shared, next.own))
	MustWait(t, next.s, "a write after a read")
	release()
	holds("the read before a write", blocked.own, 7)
	holds("a write after a read", shared, 0)

	// The lanes share an input, and write disjoint rows of one buffer.
	reset()
	release = k.Block(t, blocked.s)
	for _, l := range lanes {
		gt.Do(t, l.move(l.own, shared))
	}
	for _, l := range lanes[1:] {
		gt.Do(t, l.s.Synchronize(t.Context()))
	}
	MustWait(t, blocked.s, "the blocked stream")
	release()
	holds("a shared input", blocks, 7)
}

// MustWait fails the test if s finishes its work, which should be held up by a blocked stream.
func MustWait(t *testing.T, s *cuda.Stream, what string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := s.Synchronize(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("%s did not wait: %v", what, err)
	}
}

// CheckScopes fails the test unless each of the calls fails, and so stops a scope of s.
func CheckScopes(t *testing.T, s *cuda.Stream, calls map[string]func(*cuda.Stream) error) {
	t.Helper()
	flag := gt.Own(cuda.Upload(s, []int32{0}))(t)
	for name, call := range calls {
		scope := s.NewScope()
		err := call(scope.Stream())
		later := cuda.Fill(scope.Stream(), flag, 1)
		if err == nil || later == nil || later.Error() != scope.Err().Error() || errors.Unwrap(err).Error() != errors.Unwrap(later).Error() {
			t.Errorf("%s: the call returned %v, and the next one in its scope %v", name, err, later)
		}
		gt.Do(t, scope.Close())
	}
	gt.Holds(t, s, flag, 0)
}
