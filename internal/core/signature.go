package core

import (
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/cugo/cugo/internal/ctype"
	"github.com/cugo/cugo/sys/libcuda"
)

// ModuleOptions is what a cuda.ModuleOption sets. It is here so that package nvrtc can
// pass on the types that the compiler has told it.
type ModuleOptions struct {
	Symbols      map[string]string
	Declarations *ctype.Declarations
}

// A Signature is a kernel's parameters.
type Signature struct {
	sizes  []int
	params []param
	words  int // that the arguments take in a paramBuffer
}

type param struct {
	size, word int
	typ        *ctype.Type
	accepted   atomic.Pointer[argType] // the Go types that have passed the checks, as a list
}

// NewSignature returns the signature of parameters with those sizes and types.
func NewSignature(sizes []int, types []*ctype.Type) Signature {
	sig := Signature{sizes: sizes, params: make([]param, len(sizes))}
	for i, size := range sizes {
		p := &sig.params[i]
		p.size, p.word, p.typ = size, sig.words, types[i]
		if p.typ.Size != size {
			p.typ = new(ctype.Type) // The driver knows better, as with a long from another system.
		}
		sig.words += size/8 + 1
	}
	return sig
}

// ParamLayout returns the offset and the size of each of a kernel's parameters.
func ParamLayout(fn libcuda.CUfunction) (offsets, sizes []int, err error) {
	for {
		var offset, size uintptr
		if err := libcuda.FuncGetParamInfo(fn, uintptr(len(sizes)), &offset, &size); errors.Is(err, libcuda.CUDA_ERROR_INVALID_VALUE) {
			return offsets, sizes, nil // past the last
		} else if err != nil {
			return nil, nil, err
		}
		offsets, sizes = append(offsets, int(offset)), append(sizes, int(size))
	}
}

// An argType says how values of one Go type are passed for one parameter.
type argType struct {
	word    unsafe.Pointer // the type, as an interface holds it
	direct  bool           // an interface holds the value itself, a pointer, and not its address
	plain   bool           // its bytes need only be copied
	buffers []int          // the offsets of the buffer pointers in it
	signs   []int          // the offsets of the bytes whose top bit must be clear
	next    *argType
}

// accept checks the type of an argument, unless the parameter has had that type before.
func (p *param) accept(arg *any) (*argType, error) {
	for a := p.accepted.Load(); a != nil; a = a.next {
		if a.word == typeWord(arg) {
			return a, nil
		}
	}
	a, err := p.check(reflect.TypeOf(*arg))
	if err != nil {
		return nil, Invalidf("%w", err)
	}
	// If two goroutines get here at once, one entry is lost and is made again later.
	a.next = p.accepted.Load()
	p.accepted.Store(a)
	return a, nil
}

const pointerSize = 8

// check returns the way to pass a type, which is nil for an untyped nil.
func (p *param) check(t reflect.Type) (a *argType, err error) {
	if t == nil {
		if p.size != pointerSize {
			return nil, fmt.Errorf("nil is a pointer of %d bytes, but the parameter has %d", pointerSize, p.size)
		}
		if !p.typ.TakesNil() {
			return nil, fmt.Errorf("the kernel takes %s, not nil%s", p.typ.Name, p.typ.Advice())
		}
		return new(argType), nil
	}
	if t.Kind() == reflect.Slice {
		return nil, fmt.Errorf("the %s is Go memory, which a kernel cannot reach: upload it and pass the buffer", t)
	}
	zero := reflect.Zero(t).Interface()
	a = &argType{word: typeWord(&zero), direct: *dataWord(&zero) == nil}
	if a.buffers, err = bufferFields(t, 0, true); err != nil {
		return nil, err
	}
	if int(t.Size()) != p.size {
		return nil, fmt.Errorf("the %s has %d bytes, but the parameter has %d%s", t, t.Size(), p.size, p.typ.Advice())
	}
	a.signs, err = p.typ.CheckArgument(t, bufferElem)
	a.plain = a.buffers == nil && a.signs == nil
	return a, err
}

// bufferElem returns T if pointer points to a buffer of T, and otherwise nil.
func bufferElem(pointer reflect.Type) reflect.Type {
	t := pointer.Elem()
	if t.Kind() != reflect.Struct || t.NumField() != 3 || t.Field(2).Type != reflect.TypeFor[Span]() {
		return nil
	}
	return t.Field(1).Type.Elem().Elem() // See Typed.
}

// bufferFields returns the offsets of the buffer pointers in t, if those are
// allowed, and fails at any other Go pointer.
func bufferFields(t reflect.Type, base int, allowed bool) ([]int, error) {
	switch kind := t.Kind(); {
	case isNumber(kind):
		return nil, nil
	case kind == reflect.Pointer && allowed && bufferElem(t) != nil:
		return []int{base}, nil
	case kind == reflect.Array:
		inner, err := bufferFields(t.Elem(), 0, allowed)
		var offsets []int
		for i := 0; i < t.Len() && inner != nil; i++ {
			for _, offset := range inner {
				offsets = append(offsets, base+i*int(t.Elem().Size())+offset)
			}
		}
		return offsets, err
	case kind == reflect.Struct:
		var offsets []int
		for f := range t.Fields() {
			inner, err := bufferFields(f.Type, base+int(f.Offset), allowed)
			if err != nil {
				return nil, fmt.Errorf("field %s: %w", f.Name, err)
			}
			offsets = append(offsets, inner...)
		}
		return offsets, nil
	}
	return nil, fmt.Errorf("the %s points to Go memory", t)
}
