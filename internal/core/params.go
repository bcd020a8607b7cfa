package core

import (
	"fmt"
	"unsafe"

	"github.com/cugo/cugo/sys/libcuda"
)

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
		if a := p.accepted.Load(); a != nil && a.word == typeWord(&args[i]) {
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
	a, err := p.accept(arg)
	data := *dataWord(arg)
	switch {
	case err != nil:
		return err
	case a.word == nil:
		return op.packBuffer(dst, Null)
	case a.direct:
		return op.packBuffer(dst, (*Span)(data))
	}
	bytes := unsafe.Slice((*byte)(data), p.size)
	for _, offset := range a.signs {
		if bytes[offset] >= 0x80 {
			return Invalidf("the kernel takes %s, and the argument is an integer of the other sign with a value that does not fit%s", p.typ.Name, p.typ.Advice())
		}
	}
	copy(unsafe.Slice((*byte)(dst), p.size), bytes)
	for _, offset := range a.buffers {
		if err := op.packBuffer(unsafe.Add(dst, offset), *(**Span)(unsafe.Add(data, offset))); err != nil {
			return fmt.Errorf("the field at byte %d: %w", offset, err)
		}
	}
	return nil
}

func (op *Op) packBuffer(dst unsafe.Pointer, span *Span) (err error) {
	var addr libcuda.CUdeviceptr
	switch span {
	case nil:
		err = Invalidf("the buffer is nil, as after a failed Alloc; for a null pointer, pass cuda.Null")
	case Null:
	default:
		addr, err = op.Span(span)
	}
	*(*libcuda.CUdeviceptr)(dst) = addr
	return err
}
