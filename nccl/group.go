package nccl

import (
	"cmp"
	"sync"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
)

// Group queues the calls that body makes as one operation, by ncclGroupStart and
// ncclGroupEnd, so that they cannot wait for each other. That lets a rank send and
// receive at once, and one goroutine drive several ranks.
//
// body gets stand-ins for comms, which are valid until it returns; meanwhile comms
// themselves refuse calls. Its calls are queued after it returns, and so after any
// other work that it queues. If it or one of its calls fails, none is.
func Group(comms []*Comm, body func(comms []*Comm) error) error {
	const name = "nccl.Group"
	return fault.Wrap(name, runGroup(name, comms, body))
}

// Group is the function [Group] for one rank.
func (c *Comm) Group(body func(c *Comm) error) error {
	const name = "nccl.Comm.Group"
	if body == nil {
		return fault.Wrap(name, fault.Unset("function"))
	}
	return fault.Wrap(name, runGroup(name, []*Comm{c}, func(comms []*Comm) error { return body(comms[0]) }))
}

type group struct {
	mu    sync.Mutex
	over  bool
	calls []*call
	err   error // of the first call that failed
}

func runGroup(name string, comms []*Comm, body func([]*Comm) error) error {
	if body == nil {
		return fault.Unset("function")
	}
	for _, c := range comms {
		if err := c.usable(); err != nil {
			return err
		}
		if c.group != comms[0].group {
			return fault.Invalidf("the communicators are not all in one group, or all in none")
		}
	}
	if len(comms) > 0 && comms[0].group != nil { // A group in a group is part of it.
		err := body(comms)
		comms[0].group.fail(err)
		return err
	}
	g, standIns := new(group), make([]*Comm, len(comms))
	for i, c := range comms {
		if c.r.grouped.Swap(true) {
			return fault.Invalidf("the communicator of rank %d is in a group already", c.r.number)
		}
		defer c.r.grouped.Store(false)
		standIns[i] = &Comm{c.h, c.r, g}
	}
	defer func() {
		for _, k := range g.end() {
			_ = k.held.Release()
		}
	}()
	err := body(standIns)
	calls := g.end()
	err = cmp.Or(err, g.err)
	if err == nil && calls != nil {
		err = submit(name, calls)
	}
	for _, k := range calls {
		_ = k.s.Fail(name, err) // If the calls were not queued, their streams' scopes must stop.
	}
	return err
}

func (g *group) end() []*call {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.over = true
	return g.calls
}

func (g *group) add(k *call) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.over {
		return fault.Errorf(fault.ErrClosed, "the communicator is from a group that has ended")
	}
	held, err := core.Record(k.c.r.dev, k.use)
	if err != nil {
		_ = held.Release()
		return err
	}
	k.held, g.calls = held, append(g.calls, k)
	return nil
}

func (g *group) fail(err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.over {
		g.err = cmp.Or(g.err, err)
	}
}
