// Package ir is the compiler's intermediate form: one function for each kernel, with no calls,
// whose values are single numbers and pointers in static single assignment.
//
// A front end makes a [Func] with a [Builder], which simplifies each value as it goes.
// [Func.Verify] checks the rules, and [Func.String] prints the function.
package ir

import (
	"fmt"
	"math"
)

// A Type is what a register holds. An integer of 8 or 16 bits is kept in an I32, extended as
// its sign requires.
type Type uint8

// The types.
const (
	Void Type = iota
	Bool
	I32
	I64
	F32
	F64
	Ptr
	Tuple
)

func (t Type) String() string {
	return [...]string{"void", "bool", "i32", "i64", "f32", "f64", "ptr", "tuple"}[t]
}

// Size returns the bytes that the type takes in memory.
func (t Type) Size() int64 {
	return [...]int64{Bool: 1, I32: 4, F32: 4, I64: 8, F64: 8, Ptr: 8, Tuple: 0}[t]
}

// IsInt reports whether the type is I32 or I64.
func (t Type) IsInt() bool { return t == I32 || t == I64 }

// IsFloat reports whether the type is F32 or F64.
func (t Type) IsFloat() bool { return t == F32 || t == F64 }

// Limits returns the least and the greatest signed number of an integer type.
func (t Type) Limits() (least, greatest int64) {
	if t == I32 {
		return math.MinInt32, math.MaxInt32
	}
	return math.MinInt64, math.MaxInt64
}

// Bits returns the integer type of the same size, or I32 if that is less.
func (t Type) Bits() Type {
	if t.Size() == 8 {
		return I64
	}
	return I32
}

// A Width says how an I32 is held in memory.
type Width uint8

// The widths. Whole is the only one for other types.
const (
	Whole Width = iota
	Int8
	Uint8
	Int16
	Uint16
)

func (w Width) String() string { return [...]string{"", "s8", "u8", "s16", "u16"}[w] }

// Signed reports whether a load extends the sign.
func (w Width) Signed() bool { return w == Int8 || w == Int16 }

// A Scalar is a type as it is held in memory.
type Scalar struct {
	Type  Type
	Width Width
}

// Size returns the bytes that it takes.
func (s Scalar) Size() int64 {
	if s.Width == Whole {
		return s.Type.Size()
	}
	return int64(s.Width+1) / 2
}

// Flags are what a pass has found out about a value.
type Flags uint8

const (
	// NoWrap says that an integer operation's result, wherever it is used, is the true one.
	// Of a division, it says that the divisor is not -1, or if unsigned, that the dividend is not large.
	NoWrap Flags = 1 << iota
	// Gather marks a check of an index that was just loaded. No pass may conclude anything
	// from such a check, so loads that do not use the index can run ahead of it.
	Gather
	// Open marks a Phi whose block is yet to get more predecessors.
	Open
)

// An Alignment says that an address leaves the remainder Phase when divided by Unit.
// The zero value says nothing.
type Alignment struct {
	Unit, Phase uint8
}

// A Value is an operation and its result.
type Value struct {
	ID    int // unique in the function
	Op    Op
	Type  Type
	Width Width // of a Load, a Store or a Param
	Flags Flags
	Align Alignment // of a Load's or a Store's address
	Args  []*Value
	Int   int64
	Aux   fmt.Stringer // comparable, and of the type that the Op names
	Block *Block
	Pos   *Pos

	replacement *Value
}

// ReplaceWith makes w stand for v. The uses of v change at the next [Func.Resolve].
func (v *Value) ReplaceWith(w *Value) {
	if w = w.Resolved(); w != v {
		v.replacement = w
	}
}

// Resolved returns what v has been replaced with, or else v.
func (v *Value) Resolved() *Value {
	last := v
	for last.replacement != nil {
		last = last.replacement
	}
	for v != last {
		v.replacement, v = last, v.replacement
	}
	return last
}

// IsConst reports whether v is the constant with these bits.
func (v *Value) IsConst(bits int64) bool { return v.Op == Const && v.Int == bits }

// Float returns the number that a float constant holds.
func (v *Value) Float() float64 { return toFloat(v.Type, v.Int) }

// Symbol returns the Aux of a Param, an Addr or a Local.
func (v *Value) Symbol() *Symbol { return v.Aux.(*Symbol) }

// Scalar returns what a Load, a Store or a Param moves.
func (v *Value) Scalar() Scalar {
	if v.Op == Store {
		return Scalar{v.Args[1].Type, v.Width}
	}
	return Scalar{v.Type, v.Width}
}

// Split returns x and c if v is x + c, for an integer or a pointer, and otherwise v and 0.
func (v *Value) Split() (*Value, int64) {
	if (v.Op == Add || v.Op == Offset && v.Int == 1) && v.Args[1].Op == Const {
		return v.Args[0], v.Args[1].Int
	}
	return v, 0
}

// Base returns the pointer that v is an offset from.
func (v *Value) Base() *Value {
	for v.Op == Offset {
		v = v.Args[0]
	}
	return v
}

// A Pos is a place in the source, with the calls that led there.
type Pos struct {
	Func, File   string
	Line, Column int
	Library      bool // The code is not the user's own.
	Caller       *Pos
}

func (p *Pos) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

// Own returns the innermost place in the user's own code. p may be nil.
func (p *Pos) Own() *Pos {
	for p != nil && p.Library && p.Caller != nil {
		p = p.Caller
	}
	return p
}

// An Error is something in the source that cannot be compiled.
type Error struct {
	Pos  *Pos
	Text string
}

// Errorf returns an [*Error].
func Errorf(pos *Pos, format string, args ...any) error {
	return &Error{pos, fmt.Sprintf(format, args...)}
}

// Error starts with the user's own line, and ends with the chain of calls.
func (e *Error) Error() string {
	if e.Pos == nil {
		return e.Text
	}
	text := fmt.Appendf(nil, "%s: %s", e.Pos.Own(), e.Text)
	for p := e.Pos; p != nil && e.Pos.Caller != nil; p = p.Caller {
		text = fmt.Appendf(text, "\n\tin %s, at %s", p.Func, p)
	}
	return string(text)
}
