package ffi

import (
	"errors"
	"fmt"
)

// A Table holds Go functions that stand in for a library's entry points.
type Table struct {
	// Name says who stands in, in errors.
	Name string
	// Funcs maps C names (cuMemAlloc) to functions of the same type as the
	// generated wrappers.
	Funcs map[string]any
	// Overlay sends the calls that Funcs lacks to the real library. Without
	// it they fail, and the real library is never loaded.
	Overlay bool
	// Missing, if not nil, is the library's status for such a failure.
	Missing error
}

// A Notice is an entry point that only a stand-in has, of type func(uintptr). It
// tells the stand-in something that a real library has no use for.
type Notice struct {
	Proc
}

// A wait for the work of a stream, or of an event, has been cancelled.
var (
	StreamAbandoned = Notice{Proc{Lib: &Driver, Name: "streamAbandoned"}}
	EventAbandoned  = Notice{Proc{Lib: &Driver, Name: "eventAbandoned"}}
)

// Send gives the notice about a handle.
func (n *Notice) Send(handle uintptr) {
	if f, ok := n.StandIn().(func(uintptr)); ok {
		f(handle)
	}
}

// standIn caches a Proc's entry in one table.
type standIn struct {
	table *Table
	fn    any
}

// Install routes the library's calls to t, or back to the library if t is nil.
// The table must not change afterwards. Cleanups may call the library at any time,
// so whatever has made a handle must stay until that is freed.
func (l *Library) Install(t *Table) { l.table.Store(t) }

// Installed returns the table that has the library's calls, or nil.
func (l *Library) Installed() *Table { return l.table.Load() }

// StandIn returns the function installed in place of p, or nil.
func (p *Proc) StandIn() any {
	if p.Lib.table.Load() == nil {
		return nil
	}
	return p.lookUp()
}

func (p *Proc) lookUp() any {
	t := p.Lib.table.Load()
	if t == nil {
		return nil
	}
	s := p.standIn.Load()
	if s == nil || s.table != t {
		s = &standIn{t, t.Funcs[p.Name]}
		p.standIn.Store(s)
	}
	return s.fn
}

// Named adds p's name to an error from its stand-in.
func (p *Proc) Named(err error) error {
	if err == nil {
		return nil
	}
	return &CallError{Func: p.Name, Err: err}
}

// refusedByTable says why a call that found no usable stand-in must not go on
// to the real library.
func (p *Proc) refusedByTable() error {
	t := p.Lib.table.Load()
	if t == nil {
		return nil
	}
	if fn, ok := t.Funcs[p.Name]; ok {
		return p.Named(fmt.Errorf("%s gives it the wrong type, %T", t.Name, fn))
	}
	if t.Overlay {
		return nil
	}
	err := fmt.Errorf("not supported by %s: %w", t.Name, errors.ErrUnsupported)
	if t.Missing != nil {
		err = fmt.Errorf("%w: %w", t.Missing, err)
	}
	return p.Named(err)
}
