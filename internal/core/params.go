package core

import (
	"errors"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/cugo/cugo/sys/libcuda"
)

// A Signature is a kernel's parameters.
type Signature struct {
	sizes  []int
	params []param
	words  int // that the arguments take in a paramBuffer
}

type param struct {
	size, word int
	last       atomic.Pointer[argType] // the type that it was last given
}

// NewSignature returns the signature of parameters with those sizes.
func NewSignature(sizes []int) Signature {
	sig := Signature{sizes: sizes, params: make([]param, len(sizes))}
	for i, size := range sizes {
		sig.params[i].size, sig.params[i].word = size, sig.words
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

// An argType says how a Go type is passed to a kernel.
type argType struct {
	word    unsafe.Pointer // the type, as an interface holds it
	direct  bool           // an interface holds the value itself, not a pointer to it
	plain   bool           // it has no buffers
	size    int
	buffers []int // the offsets of the buffer pointers in it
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
	a := &argType{word: typeWord(&zero), size: int(t.Size()), direct: *dataWord(&zero) == nil}
	if t.Kind() == reflect.Slice {
		a.err = fmt.Errorf("the %s is Go memory, which a kernel cannot reach: upload it and pass the buffer", t)
	} else {
		a.buffers, a.err = bufferFields(t, 0, true)
	}
	a.plain = !a.direct && a.buffers == nil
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

func typeWord(v *any) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(v)) }

// A paramBuffer holds one launch's argument bytes and the pointers to them.
type paramBuffer struct {
	words    []uint64
	pointers []unsafe.Pointer
}

// Pack checks args against a kernel's parameters, keeps their buffers alive,
// and returns them in the form that cuLaunchKernel takes.
func (op *Op) Pack(sig *Signature, args []any) (*unsafe.Pointer, error) {
	buf := &op.params
	if len(args) != len(sig.params) {
		return nil, Invalidf("it takes %d arguments, of %v bytes, and got %d", len(sig.params), sig.sizes, len(args))
	}
	if len(buf.words) < sig.words || len(buf.pointers) < len(args) {
		buf.words, buf.pointers = make([]uint64, 2*sig.words), make([]unsafe.Pointer, 2*len(args))
	}
	for i := range args {
		p := &sig.params[i]
		dst := unsafe.Pointer(&buf.words[p.word])
		buf.pointers[i] = dst
		// The driver's code pushes ours out of the cache at every launch, so the
		// usual cases are handled here, in as few instructions as will do.
		if a := p.last.Load(); a != nil && a.word == typeWord(&args[i]) {
			switch data := *dataWord(&args[i]); {
			case a.plain && p.size == 4:
				*(*[4]byte)(dst) = *(*[4]byte)(data)
				continue
			case a.plain && p.size == 8:
				*(*[8]byte)(dst) = *(*[8]byte)(data)
				continue
			case a.direct && op.coversSpan((*Span)(data)):
				*(*libcuda.CUdeviceptr)(dst) = (*Span)(data).addr
				continue
			}
		}
		if err := op.packOne(dst, p, &args[i]); err != nil {
			return nil, fmt.Errorf("argument %d: %w", i+1, err)
		}
	}
	return unsafe.SliceData(buf.pointers), nil
}

func (op *Op) packOne(dst unsafe.Pointer, p *param, arg *any) error {
	t := reflect.TypeOf(*arg)
	if t == nil {
		if p.size != pointerSize {
			return Invalidf("nil is a pointer of %d bytes, but the parameter has %d", pointerSize, p.size)
		}
		*(*uint64)(dst) = 0
		return nil
	}
	a := p.last.Load()
	if a == nil || a.word != typeWord(arg) {
		if a = argTypeOf(t); a.err != nil {
			return Invalidf("%w", a.err)
		}
		if a.size != p.size {
			return Invalidf("the %s has %d bytes, but the parameter has %d", t, a.size, p.size)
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
