package ffi

import (
	"sync"

	"github.com/ebitengine/purego"
)

// A frame holds two words for the caller's use, and then six arguments or more.
type frame []uintptr

const frameHeader, maxArgs = 2, 28

// Call4 calls a function that takes up to 4 integers or pointers and returns a
// C int or nothing; the caller pads with zeros. A pointer converted to uintptr
// in the argument list is moved off the stack and kept alive for the call. The
// arities are fixed because a variadic function with that guarantee would
// allocate its slice, and they share no helper because each stack frame under a
// driver call costs a mispredicted return.
//
//go:uintptrescapes
func (p *Proc) Call4(a, b, c, d uintptr) (int32, error) {
	fn, err := p.Addr()
	if err != nil {
		return 0, err
	}
	if p.onGraphs.Load() {
		GraphCalls.RLock()
		defer GraphCalls.RUnlock()
	}
	if counting.Load() && p.enter() {
		defer leave()
	}
	return frame{0, 0, a, b, c, d, 0, 0}.call(fn), nil
}

// Call8 is [Proc.Call4] for up to 8 arguments.
//
//go:uintptrescapes
func (p *Proc) Call8(a, b, c, d, e, f, g, h uintptr) (int32, error) {
	fn, err := p.Addr()
	if err != nil {
		return 0, err
	}
	if p.onGraphs.Load() {
		GraphCalls.RLock()
		defer GraphCalls.RUnlock()
	}
	if counting.Load() && p.enter() {
		defer leave()
	}
	return frame{0, 0, a, b, c, d, e, f, g, h}.call(fn), nil
}

// Call12 is [Proc.Call4] for up to 12 arguments.
//
//go:uintptrescapes
func (p *Proc) Call12(a, b, c, d, e, f, g, h, i, j, k, l uintptr) (int32, error) {
	fn, err := p.Addr()
	if err != nil {
		return 0, err
	}
	if counting.Load() && p.enter() {
		defer leave()
	}
	return frame{0, 0, a, b, c, d, e, f, g, h, i, j, k, l}.call(fn), nil
}

// Call24 is [Proc.Call4] for up to 24 arguments.
//
//go:uintptrescapes
func (p *Proc) Call24(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, q, r, s, t, u, v, w, x, y uintptr) (int32, error) {
	fn, err := p.Addr()
	if err != nil {
		return 0, err
	}
	if counting.Load() && p.enter() {
		defer leave()
	}
	return frame{0, 0, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, q, r, s, t, u, v, w, x, y}.call(fn), nil
}

// Call28 is [Proc.Call4] for up to 28 arguments.
//
//go:uintptrescapes
func (p *Proc) Call28(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, q, r, s, t, u, v, w, x, y, z, aa, ab, ac uintptr) (int32, error) {
	fn, err := p.Addr()
	if err != nil {
		return 0, err
	}
	if counting.Load() && p.enter() {
		defer leave()
	}
	return frame{0, 0, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, q, r, s, t, u, v, w, x, y, z, aa, ab, ac}.call(fn), nil
}

// Word4 is [Proc.Call4] for a function that returns a pointer or a size.
//
//go:uintptrescapes
func (p *Proc) Word4(a, b, c, d uintptr) (uintptr, error) {
	fn, err := p.Addr()
	if err != nil {
		return 0, err
	}
	return syscallN(fn, a, b, c, d), nil
}

// purego.SyscallN makes its argument slice escape, so the slices are reused.
var argSlices = sync.Pool{New: func() any { return new([maxArgs]uintptr) }}

func syscallN(fn uintptr, args ...uintptr) uintptr {
	reused, _ := argSlices.Get().(*[maxArgs]uintptr)
	r, _, _ := purego.SyscallN(fn, reused[:copy(reused[:], args)]...)
	argSlices.Put(reused)
	return r
}
