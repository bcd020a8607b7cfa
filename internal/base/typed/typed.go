// Package typed lets a public generic type stand for an untyped internal one, at no cost.
package typed

import "unsafe"

// Wrapper is the underlying type of a public generic type that stands for an untyped V,
// as in "type Buffer[T any] typed.Wrapper[Buffer[T], T, core.Span]".
//
// Go converts freely between types that have one underlying type, so a Buffer[float32]
// that was defined on Span itself could be turned into a Buffer[float64] or a Pinned.
// The blank fields take no space and rule that out. The second also tells reflection
// the element type.
type Wrapper[Self, Elem, V any] struct {
	_     [0]*Self
	_     [0]*Elem
	value V //nolint:unused // Untyped reaches it.
}

// wrapper is any type that is defined on [Wrapper].
type wrapper[Self, Elem, V any] interface {
	~struct {
		_     [0]*Self
		_     [0]*Elem
		value V
	}
}

// Untyped returns what p stands for, or nil if p is nil.
func Untyped[P wrapper[P, Elem, V], Elem, V any](p *P) *V { return (*V)(unsafe.Pointer(p)) }

// As is the inverse of [Untyped].
func As[P wrapper[P, Elem, V], Elem, V any](v *V) *P { return (*P)(unsafe.Pointer(v)) }

// Unescaped returns v, and hides that from escape analysis. The caller does not keep the result.
//
//go:nosplit
func Unescaped[T any](v T) T {
	addr := uintptr(unsafe.Pointer(&v))
	return **(**T)(unsafe.Pointer(&addr))
}
