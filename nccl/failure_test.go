package nccl_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/internal/ffi"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/nccl"
)

// connected returns a rank that has done one all-reduce, and its buffer.
func (m *member) connected(opts ...nccl.Option) (*nccl.Comm, *cuda.Buffer[int32]) {
	c, x := m.join(opts...), upload[int32](m, 1)
	gt.Do(m, nccl.AllReduce(m.s, c, x, x, nccl.Sum))
	gt.Holds(m, m.s, x, int32(m.size))
	return c, x
}

// recovers checks that an aborted rank can be closed, and that its device works.
func (m *member) recovers(c *nccl.Comm, x *cuda.Buffer[int32]) {
	gt.Refused(m, c.Err(), nccl.ErrAborted)
	gt.Refused(m, nccl.AllReduce(m.s, c, x, x, nccl.Sum), nccl.ErrAborted, "nccl.AllReduce")
	gt.Do(m, c.Close(), cuda.Fill(m.s, x, 7))
	gt.Holds(m, m.s, x, 7)
}

func TestADeadPeerEndsTheWait(t *testing.T) {
	eachRank(t, func(m *member) {
		c, x := m.connected()
		if m.rank == 1 {
			m.meet("queued")
			m.die(c)
			return
		}
		before, done := gt.Own(m.dev.NewEvent())(m), gt.Own(m.dev.NewEvent())(m)
		follower, bystander := gt.Own(m.dev.NewStream())(m), gt.Own(m.dev.NewStream())(m)
		gt.Do(m, before.Record(m.s), bystander.WaitStream(m.s), nccl.AllReduce(m.s, c, x, x, nccl.Sum), done.Record(m.s), follower.WaitStream(m.s))
		m.meet("queued")
		gt.Refused(m, done.Synchronize(within(m, 15*time.Second)), nccl.ErrAborted)
		gt.Refused(m, gt.Err(cuda.Download(m.s, x)), nccl.ErrAborted, "ncclRemoteError")
		gt.Refused(m, follower.Synchronize(within(m, patience)), nccl.ErrAborted)
		gt.Do(m, before.Synchronize(within(m, patience)), bystander.Synchronize(within(m, patience)), follower.Synchronize(within(m, patience)))
		m.recovers(c, x)
	})
}

func TestADeadPeerEndsAGraph(t *testing.T) {
	eachRank(t, func(m *member) {
		c, x := m.connected()
		g := gt.Own(graph.Capture(m.s, func(s *cuda.Stream) error { return nccl.AllReduce(s, c, x, x, nccl.Sum) }))(m)
		exec := gt.Own(g.Instantiate())(m)
		gt.Do(m, exec.Launch(m.s))
		gt.Holds(m, m.s, x, int32(m.size*m.size))
		if m.meet("launched"); m.rank == 0 {
			m.die(c)
			return
		}
		time.Sleep(100 * time.Millisecond)
		gt.Do(m, exec.Launch(m.s))
		gt.Refused(m, m.s.Synchronize(within(m, 15*time.Second)), nccl.ErrAborted)
		gt.Refused(m, exec.Launch(m.s), nccl.ErrAborted, "graph.Exec.Launch")
		m.recovers(c, x)
	})
}

// Rank 0 calls, and the others stay silent.
func TestASilentPeer(t *testing.T) {
	eachRank(t, func(m *member) {
		c, x := m.connected()
		if m.rank == 0 {
			gt.Do(m, nccl.AllReduce(m.s, c, x, x, nccl.Sum))
			gt.Refused(m, m.s.Synchronize(within(m, 100*time.Millisecond)), context.DeadlineExceeded)
			gt.Do(m, c.Abort(), c.Abort())
			gt.Refused(m, m.s.Synchronize(within(m, patience)), nccl.ErrAborted, "Abort method was called")
			m.recovers(c, x)
		}
		m.meet("aborted")

		c, x = m.connected(nccl.WithTimeout(3 * time.Second))
		if m.rank == 0 {
			gt.Do(m, nccl.AllReduce(m.s, c, x, x, nccl.Sum))
			gt.Refused(m, m.s.Synchronize(within(m, patience)), nccl.ErrAborted, "did not end within 3s")
		}
		m.meet("timed-out")

		// On a GPU it is the call itself that waits, for its first connection.
		if c = m.join(nccl.WithTimeout(300 * time.Millisecond)); m.rank == 0 {
			err := nccl.AllReduce(m.s, c, x, x, nccl.Sum)
			if err == nil {
				err = m.s.Synchronize(within(m, patience))
			}
			gt.Refused(m, err, nccl.ErrAborted, "did not end within")
			_ = m.s.Synchronize(within(m, patience)) // It may have the same error.
			m.recovers(c, x)
		}
		m.meet("unconnected")

		if c = m.join(); m.rank == 0 {
			gt.Refused(m, gt.Err(c.Split(within(m, 300*time.Millisecond), 0, 0)), context.DeadlineExceeded, "nccl.Comm.Split", "aborted")
		}
		m.meet("split")
	})
}

func TestAMissingRankIsAnError(t *testing.T) {
	dev, _ := gt.Open(t)
	gt.NeedNCCL(t)
	path := filepath.Join(t.TempDir(), "id")
	short := func() context.Context { return within(t, 1500*time.Millisecond) }
	gt.Refused(t, gt.Err(nccl.NewComm(short(), dev, gt.Get(nccl.NewID())(t), 1, 2)), context.DeadlineExceeded, "not all of the 2 ranks have joined")
	gt.Refused(t, gt.Err(nccl.NewCommFromFile(short(), dev, path, 0, 2)), context.DeadlineExceeded, "nccl.NewCommFromFile: not all")
	gt.Refused(t, gt.Err(nccl.NewCommFromFile(within(t, 50*time.Millisecond), dev, path, 1, 2)), context.DeadlineExceeded, "rank 0 has not written")

	gt.Do(t, os.WriteFile(path, []byte("nccl ranks 3 id "+gt.Get(nccl.NewID())(t).String()+"\n"), 0o600))
	gt.Refused(t, gt.Err(nccl.NewCommFromFile(within(t, 50*time.Millisecond), dev, path, 1, 2)), context.DeadlineExceeded, "for 3 ranks, not 2")
	gt.Do(t, os.WriteFile(path, []byte("my notes"), 0o600))
	gt.Refused(t, gt.Err(nccl.NewCommFromFile(short(), dev, path, 0, 1)), cuda.ErrInvalid, "something other than an ID")
	if text := gt.Get(os.ReadFile(path))(t); string(text) != "my notes" {
		t.Errorf("the file now has %q", text)
	}
}

func TestAnIDLeftByACrashIsReplaced(t *testing.T) {
	eachRank(t, func(m *member) {
		path := filepath.Join(m.dir, "id")
		if m.rank == 0 {
			gt.Do(m, os.WriteFile(path, []byte("nccl ranks "+string(rune('0'+m.size))+" id "+gt.Get(nccl.NewID())(m).String()+"\n"), 0o600))
		}
		if m.meet("stale"); m.rank == 0 {
			time.Sleep(500 * time.Millisecond)
		}
		m.connected()
		if _, err := os.Stat(path); err == nil {
			m.Error("the file is still there")
		}
	})
}

func TestAnOldNCCLIsRefused(t *testing.T) {
	dev, _ := gt.Open(t)
	gt.NeedNCCL(t)
	gt.Replace(t, &ffi.NCCL, "ncclGetVersion", func(code *int32) error { *code = 22203; return nil })
	gt.Refused(t, gt.Err(nccl.NewComms(t.Context(), []*cuda.Device{dev})), errors.ErrUnsupported, "NCCL is 2.22, and 2.23 is needed")
}
