package graph

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph/snapshot"
	"github.com/cugo/cugo/internal/base/fault"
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
	raw      libcuda.CUgraphExec
	origin   uint64    // the model whose nodes name its own
	epoch    int       // of that model, when it was made
	made     int       // the outermost nodes that it had had by then
	clusters []cluster // No update changes them.

	mu       sync.Mutex // taken before the family's lock
	source   *source
	exposed  bool // other code has the raw handle
	uploaded bool
}

// A source is the graph that an executable was last made or updated from.
type source struct {
	model  *model
	graph  *core.Resource  // kept to explain a refused update
	frozen *snapshot.Graph // the graph as it was, if it has changed since
	uses   *core.Set
	set    map[libcuda.CUgraphNode]*core.Set // what nodes use that have been set since
	freed  freedoms                          // as the executable has them
	traced *core.Executable                  // for a tracer, once there has been one
}

// newSource calls take, which copies the graph into an executable. The caller has the
// family's lock.
func (g *Graph) newSource(take func() error) (*source, error) {
	m := g.level.model
	m.mailbox.Renew()
	uses, err := core.Record(m.dev, func(op *core.Op) error {
		hasCallbacks := false
		for _, s := range m.root.sets(nil) {
			_ = op.UseSet(s) // It fails only for one that is gone.
			hasCallbacks = hasCallbacks || s.HasCallbacks()
		}
		if hasCallbacks {
			return withOwnCallbacks(op, g.level.raw, take)
		}
		return take()
	})
	if err != nil {
		_ = uses.Release() // The graph still has the sets within, so this frees nothing that needs the lock.
		return nil, err
	}
	s := &source{model: m, graph: g.h.Retain(), uses: uses, freed: maps.Clone(m.freed)}
	if m.sources == nil {
		m.sources = map[*source]struct{}{}
	}
	m.sources[s] = struct{}{}
	return s, nil
}

// sets yields what the executable's nodes use.
func (s *source) sets(yield func(*core.Set) bool) {
	if !yield(s.uses) {
		return
	}
	for _, set := range s.set {
		if !yield(set) {
			return
		}
	}
}

func (s *source) release() error {
	lock := s.model.family.lock()
	delete(s.model.sources, s)
	lock.Unlock()
	return errors.Join(release(slices.Collect(s.sets)), s.graph.Release())
}

// The driver lets a destroyed executable finish its launches, and those hold
// the sets themselves.
func (s *execState) free() error {
	err := s.source.model.family.locked(func() error { return libcuda.GraphExecDestroy(s.raw) })
	return errors.Join(err, s.source.release())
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
		return fault.Unset("executable graph")
	}
	return e.h.Hold(func() error {
		e.state.mu.Lock()
		defer e.state.mu.Unlock()
		return f(e.state)
	})
}

// Launch queues the graph's work on s, by cuGraphLaunch. It does not block, allocates only
// if the graph has callbacks or collectives, and cannot be captured.
//
// The launch as a whole waits for work on other streams that conflicts with what any node reads or
// writes, and such work in turn waits for the whole launch.
func (e *Exec) Launch(s *cuda.Stream) error {
	return e.submit("graph.Exec.Launch", s, (*execState).launch)
}

// Upload queues on s the preparation that the first launch would otherwise wait
// for, by cuGraphUpload. It cannot be captured.
func (e *Exec) Upload(s *cuda.Stream) error {
	return e.submit("graph.Exec.Upload", s, func(state *execState, op *core.Op) error { return libcuda.GraphUpload(state.raw, op.Raw()) })
}

func (s *execState) launch(op *core.Op) error {
	for set := range s.source.sets {
		op.WillRun(set)
	}
	if err := op.WatchGraph(); err != nil {
		return err
	}
	if err := s.queue(op); err != nil {
		if errors.Is(err, libcuda.CUDA_ERROR_INVALID_VALUE) && s.source.uses.UsesGraphMemory() {
			return fault.Invalidf("memory from graph.Alloc may be allocated still, or freed already: %w", err)
		}
		return err
	}
	for set := range s.source.sets {
		op.Launched(set)
	}
	return nil
}

// queue makes the driver's call.
func (s *execState) queue(op *core.Op) error {
	if !core.Tracing() {
		return libcuda.GraphLaunch(s.raw, op.Raw())
	}
	return op.TraceLaunch("graph.Exec.Launch", s.describe(), func() error { return libcuda.GraphLaunch(s.raw, op.Raw()) })
}

func (e *Exec) submit(name string, s *cuda.Stream, call func(*execState, *core.Op) error) error {
	return (*core.Stream)(s).Submit(name, func(op *core.Op) error {
		if err := op.NotCaptured("launching a graph"); err != nil {
			return err
		}
		return e.locked(func(state *execState) error {
			if dev := e.h.Device(); dev != op.Device() {
				return fault.Invalidf("the graph is on device %d and the stream on device %d", dev.Ordinal, op.Device().Ordinal)
			}
			for set := range state.source.sets {
				if err := op.UseSet(set); err != nil {
					return err
				}
			}
			if state.uploaded {
				return call(state, op)
			}
			err := op.TraceUpload()
			if err == nil {
				err = call(state, op)
			}
			state.uploaded = err == nil
			return err
		})
	})
}

// onNode runs f with the executable and the family's lock, for a node that names
// one of the executable's.
func (e *Exec) onNode(n Node, f func(*execState) error) error {
	return e.locked(func(state *execState) error {
		return n.graph().locked(func() error {
			if n.r.level.model.id != state.origin {
				return fault.Invalidf("the node is not from the graph that the executable was instantiated from")
			}
			if err := n.present(); err != nil {
				return err
			}
			return f(state)
		})
	})
}

// Set gives one node new parameters for later launches, by cuGraphExecNodeSetParams.
// n is from the graph that e was instantiated from, which must still be open and is
// not affected. The limits are those of [Exec.Update], and a kernel must keep its
// cluster, its priority and whether it is cooperative.
func (e *Exec) Set(n Node, p Params) error {
	return n.graph().held("graph.Exec.Set", func() error {
		return bind(n.h.Device(), nil, p, func(b *binding) error {
			b.join(n.r.level.model.family)
			return e.onNode(n, func(state *execState) error {
				if current, err := n.settable(b); err != nil {
					return err
				} else if current != b.attributes || n.r.reshaped > state.epoch {
					return fault.Invalidf("an executable's kernel keeps its attributes: set them in the graph, and instantiate that")
				}
				if state.source.freed != nil && state.source.model != n.r.level.model {
					return fault.Invalidf("the executable has been updated from another optimised graph: set the node in that one, and update again")
				}
				if err := state.source.freed.admit(n.r, b); err != nil {
					return err
				}
				if err := state.setNode(n.r.raw, b); err != nil {
					b.hint = cmp.Or(b.hint, "the node may have been added after the executable was made")
					return b.explain(err)
				}
				if state.source.freed.replace(n.r, b); state.source.set == nil {
					state.source.set = map[libcuda.CUgraphNode]*core.Set{}
				}
				state.source.set[n.r.raw], b.uses = b.uses, state.source.set[n.r.raw]
				return nil
			})
		})
	})
}

func (s *execState) setNode(node libcuda.CUgraphNode, b *binding) error {
	set := func() error { return libcuda.GraphExecNodeSetParams(s.raw, node, &b.raw) }
	switch NodeType(b.raw.Type) {
	case NodeHost:
		host := b.raw.Host()
		host.UserData = b.op.OwnHostFunc(host.Fn, host.UserData)
	case NodeGraph:
		return withOwnCallbacks(b.op, b.nested.level.raw, set)
	}
	return set()
}

func (e *Exec) onSwitchable(name string, n Node, f func(libcuda.CUgraphExec) error) error {
	return n.graph().held(name, func() error {
		return e.onNode(n, func(state *execState) error {
			if kind, err := typeOf(n.r.raw); err != nil || kind > NodeMemset {
				return cmp.Or(err, fault.Invalidf("a %s node cannot be disabled; a kernel, memcpy or memset can", kind))
			}
			return f(state.raw)
		})
	})
}

// SetEnabled makes later launches run a kernel, memcpy or memset node, or pass over
// it, by cuGraphNodeSetEnabled. n is as for [Exec.Set]. Updates leave this as it is.
func (e *Exec) SetEnabled(n Node, enabled bool) error {
	var flag uint32
	if enabled {
		flag = 1
	}
	return e.onSwitchable("graph.Exec.SetEnabled", n, func(raw libcuda.CUgraphExec) error { return libcuda.GraphNodeSetEnabled(raw, n.r.raw, flag) })
}

// Enabled reports whether launches run a node; see [Exec.SetEnabled].
func (e *Exec) Enabled(n Node) (bool, error) {
	var flag uint32
	err := e.onSwitchable("graph.Exec.Enabled", n, func(raw libcuda.CUgraphExec) error { return libcuda.GraphNodeGetEnabled(raw, n.r.raw, &flag) })
	return flag != 0, err
}

// Close drops your reference. Launches that are already queued still run.
func (e *Exec) Close() error { return fault.Wrap("graph.Exec.Close", e.handle().Close()) }

// Raw returns the driver's handle, or 0 after Close. A raw launch keeps nothing
// alive, so keep e open until it has finished.
func (e *Exec) Raw() (raw libcuda.CUgraphExec) {
	_ = e.locked(func(state *execState) error {
		raw, state.exposed = state.raw, true
		state.source.model.exposed.Store(true)
		return nil
	})
	return raw
}
