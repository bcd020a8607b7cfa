package nccl_test

import (
	"cmp"
	"errors"
	"testing"

	"github.com/cugo/cugo/cuda"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	tt "github.com/cugo/cugo/internal/testutil/tensortest"
	"github.com/cugo/cugo/nccl"
	"github.com/cugo/cugo/sim"
)

type floats = *cuda.Buffer[float32]

func TestStreamsWaitOnlyForConflicts(t *testing.T) {
	if !sim.Enabled() {
		t.Skip("needs the simulator: the streams of nine communicators would share a GPU's queues")
	}
	for name, move := range map[string]func(s *cuda.Stream, c *nccl.Comm, dst, src floats) error{
		"AllReduce": func(s *cuda.Stream, c *nccl.Comm, dst, src floats) error {
			return nccl.AllReduce(s, c, dst, src, nccl.Sum)
		},
		"Send and Recv": func(s *cuda.Stream, c *nccl.Comm, dst, src floats) error {
			return c.Group(func(c *nccl.Comm) error { return cmp.Or(nccl.Send(s, c, src, 0), nccl.Recv(s, c, dst, 0)) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			tt.CheckOrder(t, func(s *cuda.Stream) tt.Mover {
				// NCCL runs the calls of one communicator in turn, so each stream has its own.
				c := gt.Own(gt.Get(nccl.NewComms(within(t, patience), []*cuda.Device{s.Device()}))(t)[0], nil)(t)
				return func(dst, src tt.Matrix) error { return move(s, c, gt.Get(dst.Buffer())(t), gt.Get(src.Buffer())(t)) }
			})
		})
	}
}

func TestACollectiveReadsItsSourceAndWritesItsDestination(t *testing.T) {
	gt.NeedNCCL(t)
	if tt.RanWithMoreQueues(t) {
		return
	}
	m, c := alone(t)
	k, other := gt.Load(t, m.dev), gt.Own(m.dev.NewStream())(t)
	src, dst, seen := upload[float32](m, 1, 2), zeros[float32](m, 2), zeros[float32](m, 2)
	gt.Do(t, nccl.AllReduce(m.s, c, seen, dst, nccl.Sum), cuda.Copy(other, seen, dst)) // These load the code.
	gt.Do(t, m.s.Synchronize(t.Context()), other.Synchronize(t.Context()))

	release := k.Block(t, m.s)
	gt.Do(t, nccl.AllReduce(m.s, c, dst, src, nccl.Sum), cuda.Copy(other, seen, src), other.Synchronize(t.Context()))
	gt.Do(t, cuda.Copy(other, seen, dst))
	tt.MustWait(t, other, "a read of the destination")
	release()
	gt.Holds(t, other, seen, 1, 2)
}

func TestAFailureStopsAScope(t *testing.T) {
	m, c := alone(t)
	x := upload[float32](m, 1, 2)
	tt.CheckScopes(t, m.s, map[string]func(*cuda.Stream) error{
		"a bad rank":      func(s *cuda.Stream) error { return nccl.Broadcast(s, c, x, x, 1) },
		"no communicator": func(s *cuda.Stream) error { return nccl.AllReduce(s, nil, x, x, nccl.Sum) },
		"a group that does not receive": func(s *cuda.Stream) error {
			return c.Group(func(c *nccl.Comm) error { return nccl.Send(s, c, x, 0) })
		},
		"a group whose body fails": func(s *cuda.Stream) error {
			return c.Group(func(c *nccl.Comm) error { return cmp.Or(nccl.AllReduce(s, c, x, x, nccl.Sum), errors.ErrUnsupported) })
		},
	})
}
