package ir

import (
	"encoding/binary"
	"slices"

	"github.com/cugo/cugo/internal/compiler/abi"
)

// A Space is a kind of memory.
type Space uint8

// The spaces.
const (
	Generic Space = iota // any of the next three
	Global
	Shared
	Private // a thread's own, which PTX calls local
	Params
)

func (s Space) String() string { return [...]string{"", "global", "shared", "local", "param"}[s] }

// A Symbol is a piece of memory that the compiler lays out: a parameter, a variable of a thread
// or a block, or a table in global memory, which is only read.
type Symbol struct {
	Name        string
	Space       Space
	Size, Align int64

	Dynamic bool      // It is the shared memory whose size the launch gives.
	Layout  *abi.Type // of a parameter

	Data  []byte           // of a table
	Links map[int64]Target // the pointers in a table, by their offsets
}

func (s *Symbol) String() string { return s.Name }

// A Target is a place in a symbol.
type Target struct {
	Symbol *Symbol
	Offset int64
}

// Read returns the bits of a scalar in Data.
func (s *Symbol) Read(offset int64, what Scalar) int64 {
	var word [8]byte
	copy(word[:], s.Data[offset:offset+what.Size()])
	bits := int64(binary.LittleEndian.Uint64(word[:]))
	if unused := 64 - 8*what.Size(); what.Width.Signed() || what == (Scalar{Type: I32}) {
		return bits << unused >> unused
	}
	return bits
}

// InSlice reports whether the word at that offset of a parameter is part number n of a slice:
// 1 for the length, or 2 for the capacity.
func (s *Symbol) InSlice(offset int64, n int) bool {
	t, at := s.Layout, int(offset)
	for at >= 0 && at < t.Size {
		switch t.Kind {
		case abi.Array:
			t, at = t.Elem, at%t.Elem.Size
		case abi.Struct:
			i := slices.IndexFunc(t.Fields, func(f abi.Field) bool { return f.Offset <= at && at < f.Offset+f.Type.Size })
			if i < 0 {
				return false
			}
			t, at = t.Fields[i].Type, at-t.Fields[i].Offset
		default:
			return t.Kind == abi.Slice && at == 8*n
		}
	}
	return false
}

// A Register is one of PTX's special registers, such as "tid.x".
type Register string

// DynamicSharedBytes is the size of the dynamic shared memory.
const DynamicSharedBytes Register = "dynamic_smem_size"

func (r Register) String() string { return string(r) }

// A Site is a place where a thread can panic.
type Site struct {
	abi.Site      // without its stack
	Pos      *Pos // which gives the stack
	Kind     SiteKind
}

func (s *Site) String() string { return s.Text }

// A SiteKind tells the passes what a check is for.
type SiteKind uint8

// The kinds.
const (
	OtherCheck SiteKind = iota
	IndexCheck          // The condition is LtU of an index and a length.
	NilCheck            // The condition says that a pointer to a variable is not nil.
)

// An Extern is a function of the device's runtime. Its result, if any, is dropped.
type Extern struct {
	Name   string
	Result Type
}

func (e *Extern) String() string { return e.Name }
