// Package ffi finds, loads and calls C libraries without cgo.
//
// A [Library] says how to find one shared library, and a [Proc] is one of its
// entry points. Both resolve on first use. A [Table] of Go functions can stand
// in for a library's entry points.
package ffi

import (
	"fmt"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/ebitengine/purego"
)

// A Proc is one symbol of a library.
type Proc struct {
	Lib    *Library
	Name   string // as a C program spells it
	Symbol string // as the library exports it
	Older  string // a symbol with the same signature that older libraries export instead
	Since  string // a version of the library that has Symbol

	addr     atomic.Uintptr
	onGraphs atomic.Bool // It holds [GraphCalls]. None of those has more than 8 arguments.
	standIn  atomic.Pointer[standIn]
	lastErr  atomic.Pointer[CallError]
	boundMu  sync.Mutex
	bound    any // the function made by Bind
}

// Addr returns the symbol's address, loading the library if need be.
func (p *Proc) Addr() (uintptr, error) {
	if a := p.addr.Load(); a != 0 && p.Lib.table.Load() == nil {
		return a, nil
	}
	return p.resolve()
}

func (p *Proc) resolve() (uintptr, error) {
	if err := p.refusedByTable(); err != nil {
		return 0, err
	}
	if a := p.addr.Load(); a != 0 {
		return a, nil
	}
	file, err := p.Lib.Load()
	if err != nil {
		return 0, err
	}
	a := file.symbol(p.Symbol)
	if a == 0 && p.Older != "" {
		a = file.symbol(p.Older)
	}
	if a == 0 {
		return 0, &SymbolError{Func: p.Name, Symbol: p.Symbol, Library: p.Lib.Name, Path: file.Path, Have: file.Version, Need: p.Since}
	}
	p.onGraphs.Store(isGraphCall(p.Name))
	p.addr.Store(a)
	return a, nil
}

// Bind returns p as a Go function of type F. Calling it uses reflection and
// allocates, so it is only for functions that take floats or structs by value,
// which do not travel in the integer slots.
func Bind[F any](p *Proc) (fn F, err error) {
	addr, err := p.Addr()
	if err != nil {
		return fn, err
	}
	p.boundMu.Lock()
	defer p.boundMu.Unlock()
	if bound, ok := p.bound.(F); ok {
		return bound, nil
	}
	defer func() {
		if r := recover(); r != nil { // purego's way to refuse a signature
			err = &CallError{Func: p.Name, Err: fmt.Errorf("cannot be called on this platform: %v", r)}
		}
	}()
	purego.RegisterFunc(&fn, addr)
	p.bound = fn
	return fn, nil
}

// A Pair is a complex number as a function from [Bind] takes it, since C's is a struct.
type Pair[T float32 | float64] struct {
	Real, Imag T
}

// Data reads the variable that p names.
func Data[T any](p *Proc) (T, error) {
	addr, err := p.Addr()
	if err != nil {
		var zero T
		return zero, err
	}
	return *(*T)(Pointer(addr)), nil
}

// Pointer converts an address outside the Go heap to a pointer.
func Pointer(addr uintptr) unsafe.Pointer {
	return *(*unsafe.Pointer)(unsafe.Pointer(&addr))
}

// A Status is a C status enum in which zero means success.
type Status interface {
	~int32
	error
}

// Check turns the outcome of a call into an error that names the function.
// A status that repeats, as "not ready" does in a polling loop, costs no
// allocation.
func Check[S Status](p *Proc, status S, err error) error {
	if err != nil || status == 0 {
		return err
	}
	if last := p.lastErr.Load(); last != nil {
		if s, ok := last.Err.(S); ok && s == status { //nolint:errorlint // Stored below, never wrapped.
			return last
		}
	}
	e := &CallError{Func: p.Name, Err: status}
	p.lastErr.Store(e)
	return e
}

// NewCallback returns a C function pointer of type void (*)(void *) that calls
// f. A process can make only about 2,000 of them, and none is ever freed.
func NewCallback(f func(arg uintptr)) uintptr {
	return purego.NewCallback(func(arg uintptr) uintptr { // Windows requires a result.
		f(arg)
		return 0
	})
}

// NewCallback5 is [NewCallback] for a function of up to five integers or pointers. Those
// that C does not pass have any value.
func NewCallback5(f func(a, b, c, d, e uintptr)) uintptr {
	return purego.NewCallback(func(a, b, c, d, e uintptr) uintptr {
		f(a, b, c, d, e)
		return 0
	})
}

// CallBack calls a C function pointer of a type that [NewCallback] or [NewCallback5] makes.
//
//go:uintptrescapes
func CallBack(fn uintptr, args ...uintptr) { syscallN(fn, args...) }
