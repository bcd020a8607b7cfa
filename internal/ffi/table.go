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
}

// standIn caches a Proc's entry in one table.
type standIn struct {
	table *Table
	fn    any
}

// Install routes the library's calls to t, or back to the library if t is nil.
// The table must not change afterwards.
func (l *Library) Install(t *Table) {
	l.table.Store(t)
}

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
	return p.Named(fmt.Errorf("not supported by %s: %w", t.Name, errors.ErrUnsupported))
}
