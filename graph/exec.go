package graph

import (
	"errors"
	"sync"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libcuda"
)

// An Exec is a graph that is ready to launch. Its launches never overlap: each
// waits for the one before, on whichever stream.
type Exec struct {
	h     *core.Handle
	state *execState
}

// execState is apart from Exec so that freeing it need not refer to the Exec.
type execState struct {
	raw libcuda.CUgraphExec

	mu   sync.Mutex
	uses *core.Set
}

// The driver lets a destroyed executable finish its launches, and those hold
// the set themselves.
func (s *execState) free() error {
	return errors.Join(exclusively(func() error { return libcuda.GraphExecDestroy(s.raw) }), s.uses.Release())
}

// Instantiate prepares the graph for launching, by cuGraphInstantiate. The
// caller closes the result, which does not depend on g staying open.
func (g *Graph) Instantiate() (e *Exec, err error) {
	err = g.do("graph.Graph.Instantiate", func() error {
		state := new(execState)
		if err := libcuda.GraphInstantiate(&state.raw, g.raw, 0); err != nil {
			return err
		}
		state.uses = g.uses.Retain()
		e = &Exec{core.NewHandle(&core.Resource{What: "executable graph", Dev: g.h.Device(), Free: state.free}), state}
		return nil
	})
	return e, err
}

func (e *Exec) handle() *core.Handle {
	if e == nil {
		return nil
	}
	return e.h
}

// locked runs f with the executable to itself.
func (e *Exec) locked(f func(*execState) error) error {
	if e.handle() == nil {
		return core.Unset("executable graph")
	}
	return e.h.Hold(func() error {
		e.state.mu.Lock()
		defer e.state.mu.Unlock()
		return f(e.state)
	})
}

// Launch queues the graph's work on s, by cuGraphLaunch. It does not block or
// allocate, and cannot be captured.
func (e *Exec) Launch(s *cuda.Stream) error {
	return (*core.Stream)(s).Submit("graph.Exec.Launch", func(op *core.Op) error {
		if err := op.NotCaptured("launching a graph"); err != nil {
			return err
		}
		return e.locked(func(state *execState) error {
			if dev := e.h.Device(); dev != op.Device() {
				return core.Invalidf("the graph is on device %d and the stream on device %d", dev.Ordinal, op.Device().Ordinal)
			}
			if err := op.UseSet(state.uses); err != nil {
				return err
			}
			return libcuda.GraphLaunch(state.raw, op.Raw())
		})
	})
}

// Close drops your reference. Launches that are already queued still run.
func (e *Exec) Close() error { return core.Wrap("graph.Exec.Close", e.handle().Close()) }

// Raw returns the driver's handle, or 0 after Close. A raw launch keeps nothing
// alive, so keep e open until it has finished.
func (e *Exec) Raw() libcuda.CUgraphExec {
	if e.handle() == nil || e.h.Err() != nil {
		return 0
	}
	return e.state.raw
}
