// Package scalar has functions of single numbers, in a form that can be inlined into a kernel
// which is built while the program runs.
package scalar

import (
	"sync/atomic"

	"github.com/cugo/cugo/internal/compiler/ir"
	"github.com/cugo/cugo/internal/dtype"
)

// A Value is a number in registers: one, or two for a complex number. A float of 8 or 16 bits is
// its encoding, as an unsigned integer.
type Value []*ir.Value

// Parts returns how the registers of a type are held in memory, one after the other.
func Parts(t *dtype.Type) []ir.Scalar {
	switch {
	case t.IsComplex():
		part := Parts(t.Real())[0]
		return []ir.Scalar{part, part}
	case t == dtype.Bool:
		return []ir.Scalar{{Type: ir.Bool}}
	case t == dtype.F32:
		return []ir.Scalar{{Type: ir.F32}}
	case t == dtype.F64:
		return []ir.Scalar{{Type: ir.F64}}
	case t == dtype.I8:
		return []ir.Scalar{{Type: ir.I32, Width: ir.Int8}}
	case t == dtype.I16:
		return []ir.Scalar{{Type: ir.I32, Width: ir.Int16}}
	case t.Size == 8:
		return []ir.Scalar{{Type: ir.I64}}
	}
	return []ir.Scalar{{Type: ir.I32, Width: [...]ir.Width{1: ir.Uint8, 2: ir.Uint16, 4: ir.Whole}[t.Size]}}
}

// A Func is a function of numbers that has no effect but for panics. Goroutines may share it.
type Func struct {
	Name   string // for people, such as "exp"
	Params []*dtype.Type
	Result *dtype.Type
	Size   int // roughly, in operations

	// Inline emits the function at the builder's place, which it may move to a later block. It
	// raises the kernel's Capability if it needs to.
	Inline func(b *ir.Builder, args []Value) Value

	id atomic.Uint32
}

var ids atomic.Uint32

// ID returns a number that no other Func of this process has.
func (f *Func) ID() uint32 {
	if f.id.Load() == 0 {
		f.id.CompareAndSwap(0, ids.Add(1))
	}
	return f.id.Load()
}
