package nccl_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
	"github.com/cugo/cugo/graph"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/nccl"
	"github.com/cugo/cugo/sim"
)

func TestIDsRoundTrip(t *testing.T) {
	gt.NeedNCCL(t)
	id := gt.Get(nccl.NewID())(t)
	var fromJSON, fromBytes, fromText nccl.ID
	gt.Do(t, json.Unmarshal(gt.Get(json.Marshal(id))(t), &fromJSON), fromBytes.UnmarshalBinary(gt.Get(id.MarshalBinary())(t)), fromText.UnmarshalText([]byte(id.String()+"\r\n")))
	if fromJSON != id || fromBytes != id || fromText != id || id == gt.Get(nccl.NewID())(t) {
		t.Errorf("%v became %v, %v and %v", id, fromJSON, fromBytes, fromText)
	}
	gt.Refused(t, fromText.UnmarshalText([]byte(id.String()[2:])), cuda.ErrInvalid, "nccl.ID.UnmarshalText", "128 bytes, not 127")
	if gt.Refused(t, fromText.UnmarshalText([]byte("no")), cuda.ErrInvalid, "invalid byte"); fromText != id {
		t.Error("an error changed the ID")
	}
}

func TestBadArgumentsLeaveTheCommunicatorWorking(t *testing.T) {
	m, c := alone(t)
	s, ctx, x, closed, z := m.s, t.Context(), upload[int32](m, 1, 2, 3, 4), upload[int32](m, 1), upload[complex64](m, 1)
	slice := func(i, j int) *cuda.Buffer[int32] { return gt.Get(x.Slice(i, j))(t) }
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	id := gt.Get(nccl.NewID())(t)
	for want, err := range map[string]error{
		"dst has 4 elements, and src has 2": nccl.AllReduce(s, c, x, slice(0, 2), nccl.Sum),
		"not the same":                      nccl.Broadcast(s, c, slice(0, 2), slice(1, 3), 0),
		"not 1 ranks times the 2 of src":    nccl.AllGather(s, c, x, slice(0, 2)),
		"not this rank's part":              nccl.ReduceScatter(s, c, slice(1, 3), slice(0, 2), nccl.Sum),
		"no rank 1 among 1":                 nccl.Reduce(s, c, x, x, nccl.Sum, 1),
		"no rank -1":                        nccl.Recv(s, c, x, -1),
		"no reduction Op(9)":                nccl.AllReduce(s, c, x, x, 9),
		"complex64 has no reduction Max":    nccl.AllReduce(s, c, z, z, nccl.Max),
		"sends itself [16] bytes":           nccl.Send(s, c, x, 0),
		"the buffer is nil":                 nccl.AllReduce(s, c, nil, x, nccl.Sum),
		"the stream is nil":                 nccl.AllReduce(nil, c, x, x, nccl.Sum),
		"the communicator is nil":           nccl.AllGather(s, nil, x, x),
		"the colour -2":                     gt.Err(c.Split(ctx, -2, 0)),
		"cannot have a rank 2":              gt.Err(nccl.NewComm(ctx, m.dev, id, 2, 2)),
		"the ID is zero":                    gt.Err(nccl.NewComm(ctx, m.dev, nccl.ID{}, 0, 1)),
		"the device is nil":                 gt.Err(nccl.NewComm(ctx, nil, id, 0, 1)),
		"negative":                          gt.Err(nccl.NewComm(ctx, m.dev, id, 0, 1, nccl.WithTimeout(-1))),
		"no devices":                        gt.Err(nccl.NewComms(ctx, nil)),
		"device 0 is there twice":           gt.Err(nccl.NewComms(ctx, []*cuda.Device{m.dev, m.dev})),
	} {
		gt.Refused(t, err, cuda.ErrInvalid, "nccl.", want)
	}
	gt.Refused(t, gt.Err(nccl.NewComm(cancelled, m.dev, id, 0, 1)), context.Canceled)
	gt.Do(t, closed.Close())
	gt.Refused(t, nccl.Broadcast(s, c, closed, closed, 0), cuda.ErrClosed)
	gt.Do(t, nccl.AllReduce(s, c, slice(0, 2), slice(2, 4), nccl.Sum))
	gt.Holds(t, s, x, 3, 4, 3, 4)
	gt.CallEveryMethod(t, new(nccl.Comm))
}

func TestAGroupIsAllOrNothing(t *testing.T) {
	m, c := alone(t)
	x, y, other, mine := upload[int32](m, 0), upload[int32](m, 5), gt.Own(m.dev.NewStream())(t), errors.New("mine")
	var escaped *nccl.Comm
	after := func(more func(*nccl.Comm) error) error {
		return c.Group(func(inner *nccl.Comm) error {
			escaped = inner
			return cmp.Or(nccl.Broadcast(m.s, inner, x, y, 0), more(inner))
		})
	}
	gt.Refused(t, after(func(*nccl.Comm) error { return mine }), mine, "nccl.Comm.Group")
	gt.Refused(t, after(func(c *nccl.Comm) error { _ = nccl.Send(m.s, c, x, 3); return nil }), cuda.ErrInvalid, "no rank 3")
	gt.Refused(t, after(func(*nccl.Comm) error { return nccl.Broadcast(m.s, c, x, x, 0) }), cuda.ErrInvalid, "the one that it is given")
	gt.Refused(t, after(func(c *nccl.Comm) error { return gt.Err(c.Split(t.Context(), 0, 0)) }), cuda.ErrInvalid, "split")
	gt.Refused(t, nccl.Broadcast(m.s, escaped, x, y, 0), cuda.ErrClosed, "has ended")
	gt.Refused(t, nccl.Group([]*nccl.Comm{c, c}, func([]*nccl.Comm) error { return nil }), cuda.ErrInvalid, "already")
	gt.Refused(t, gt.Err(graph.Capture(other, func(s *cuda.Stream) error {
		return after(func(c *nccl.Comm) error { return nccl.Broadcast(s, c, y, y, 0) })
	})), cuda.ErrInvalid, "others are not")
	func() {
		defer func() { _ = recover() }()
		t.Error(after(func(*nccl.Comm) error { panic(mine) }))
	}()
	gt.Holds(t, m.s, x, 0)
	z := upload[int32](m, 0)
	gt.Do(t, after(func(c *nccl.Comm) error {
		return c.Group(func(c *nccl.Comm) error { return nccl.AllGather(m.s, c, z, y) })
	}))
	gt.Holds(t, m.s, x, 5)
	gt.Holds(t, m.s, z, 5)
}

func TestAForgottenCommunicatorIsReclaimed(t *testing.T) {
	m, _ := alone(t)
	gt.Forget(t, func() { gt.Get(nccl.NewComms(within(t, patience), []*cuda.Device{m.dev}))(t) })
}

// simulated returns four ranks in this process.
func simulated(t *testing.T) (comms []*nccl.Comm, streams []*cuda.Stream, buffers []*cuda.Buffer[int32]) {
	if !sim.Enabled() {
		t.Skip("needs the simulator, for four devices and for what it checks")
	}
	devs, streams := cudatest.OpenDevices(t, 4)
	for i, c := range gt.Get(nccl.NewComms(t.Context(), devs))(t) {
		comms, buffers = append(comms, gt.Own(c, nil)(t)), append(buffers, gt.Own(cuda.Upload(streams[i], []int32{1 << i, 0}))(t))
	}
	return comms, streams, buffers
}

func TestOneGoroutineDrivesEveryRank(t *testing.T) {
	comms, streams, x := simulated(t)
	gt.Do(t, nccl.Group(comms, func(comms []*nccl.Comm) (err error) {
		for i, c := range comms {
			err = cmp.Or(err, nccl.AllReduce(streams[i], c, x[i], x[i], nccl.Sum))
		}
		return err
	}))
	for i, s := range streams {
		gt.Holds(t, s, x[i], 15, 0)
	}
	gt.Refused(t, nccl.AllReduce(streams[1], comms[0], x[0], x[0], nccl.Sum), cuda.ErrInvalid, "the stream is on device 1")
	gt.Refused(t, nccl.AllReduce(streams[0], comms[0], x[1], x[1], nccl.Sum), cuda.ErrInvalid, "the buffer is on device 1")

	gt.Do(t, nccl.Recv(streams[3], comms[3], x[3], 2))
	gt.Do(t, comms[0].Abort())
	gt.Refused(t, streams[3].Synchronize(within(t, time.Minute)), nccl.ErrAborted, "rank 3 of 4")
}

func TestTheSimulatorFindsRanksOutOfStep(t *testing.T) {
	comms, streams, x := simulated(t)
	x[2] = gt.Get(x[2].Slice(0, 1))(t)
	const mismatch = "rank 0 called ncclAllReduce of 2 ncclInt32 by ncclMax, but rank 2 called ncclAllReduce of 1"
	for i, c := range comms {
		err := nccl.AllReduce(streams[i], c, x[i], x[i], nccl.Max)
		if err != nil && i == len(comms)-1 { // The ranks may meet before the last call returns.
			gt.Refused(t, err, nccl.ErrAborted, mismatch)
		} else {
			gt.Do(t, err)
		}
	}
	for _, s := range streams {
		gt.Refused(t, s.Synchronize(within(t, time.Minute)), nccl.ErrAborted, mismatch)
	}
}
