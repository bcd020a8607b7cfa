package core

import (
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"
)

// A Param is one parameter of a kernel.
type Param struct {
	Size int

	last atomic.Pointer[argType] // the type that it was last given
}

// An argType says how a Go type is passed to a kernel.
type argType struct {
	typ     reflect.Type
	size    int
	buffers []int // the offsets of the buffer pointers in it
	direct  bool  // an interface holds the value itself, not a pointer to it
	err     error
}

var argTypes sync.Map // of reflect.Type to *argType

const pointerSize = 8

func argTypeOf(t reflect.Type) *argType {
	cached, ok := argTypes.Load(t)
	if !ok {
		cached, _ = argTypes.LoadOrStore(t, newArgType(t))
	}
	a, _ := cached.(*argType)
	return a
}

func newArgType(t reflect.Type) *argType {
	zero := reflect.Zero(t).Interface()
	a := &argType{typ: t, size: int(t.Size()), direct: *dataWord(&zero) == nil}
	if t.Kind() == reflect.Slice {
		a.err = fmt.Errorf("the %s is Go memory, which a kernel cannot reach: upload it and pass the buffer", t)
	} else {
		a.buffers, a.err = bufferFields(t, 0, true)
	}
	return a
}

var spanPointer = reflect.TypeFor[*Span]()

// bufferFields returns the offsets of the buffer pointers in t, if those are
// allowed, and fails at any other Go pointer.
func bufferFields(t reflect.Type, base int, allowed bool) ([]int, error) {
	switch kind := t.Kind(); {
	case isNumber(kind):
		return nil, nil
	case kind == reflect.Pointer && allowed && t.ConvertibleTo(spanPointer):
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

// dataWord returns the second word of an interface. Reading values through it,
// and not through a method or reflection, keeps a launch's arguments on the
// caller's stack.
func dataWord(v *any) *unsafe.Pointer {
	return &(*[2]unsafe.Pointer)(unsafe.Pointer(v))[1]
}

// A paramBuffer holds one launch's argument bytes and the pointers to them.
type paramBuffer struct {
	words    []uint64
	pointers []unsafe.Pointer
}

// Pack checks args against a kernel's parameters, keeps their buffers alive,
// and returns them in the form that cuLaunchKernel takes.
func (op *Op) Pack(params []Param, args []any) (*unsafe.Pointer, error) {
	if len(args) != len(params) {
		sizes := make([]int, len(params))
		for i := range params {
			sizes[i] = params[i].Size
		}
		return nil, Invalidf("it takes %d arguments, of %v bytes, and got %d", len(params), sizes, len(args))
	}
	buf, words := &op.params, 0
	for i := range params {
		words += wordsFor(params[i].Size)
	}
	if len(buf.words) < words || len(buf.pointers) < len(params) {
		buf.words, buf.pointers = make([]uint64, 2*words), make([]unsafe.Pointer, 2*len(params))
	}
	free := buf.words
	for i := range params {
		p := &params[i]
		dst := unsafe.Pointer(&free[0])
		if err := op.packOne(dst, p, &args[i]); err != nil {
			return nil, fmt.Errorf("argument %d: %w", i+1, err)
		}
		buf.pointers[i], free = dst, free[wordsFor(p.Size):]
	}
	return unsafe.SliceData(buf.pointers), nil
}

func wordsFor(size int) int { return size/8 + 1 }

func (op *Op) packOne(dst unsafe.Pointer, p *Param, arg *any) error {
	t := reflect.TypeOf(*arg)
	if t == nil {
		if p.Size != pointerSize {
			return Invalidf("nil is a pointer of %d bytes, but the parameter has %d", pointerSize, p.Size)
		}
		*(*uint64)(dst) = 0
		return nil
	}
	a := p.last.Load()
	if a == nil || a.typ != t {
		if a = argTypeOf(t); a.err != nil {
			return Invalidf("%w", a.err)
		}
		if a.size != p.Size {
			return Invalidf("the %s has %d bytes, but the parameter has %d", t, a.size, p.Size)
		}
		p.last.Store(a)
	}

	data := *dataWord(arg)
	if a.direct {
		if data == nil && t.Kind() != reflect.Pointer {
			*(*uint64)(dst) = 0 // a nil field is a null pointer
			return nil
		}
		return op.packBuffer(dst, (*Span)(data))
	}
	copy(unsafe.Slice((*byte)(dst), a.size), unsafe.Slice((*byte)(data), a.size))
	for _, offset := range a.buffers {
		if span := *(**Span)(unsafe.Add(data, offset)); span != nil {
			if err := op.packBuffer(unsafe.Add(dst, offset), span); err != nil {
				return fmt.Errorf("the field at byte %d: %w", offset, err)
			}
		}
	}
	return nil
}

func (op *Op) packBuffer(dst unsafe.Pointer, span *Span) error {
	addr, err := op.Span(span)
	*(*uint64)(dst) = uint64(addr)
	return err
}
