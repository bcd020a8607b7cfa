package core

import (
	"math"
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/cugo/cugo/sys/libcuda"
)

// A Span is a range of memory that the GPU can reach, or a Go slice.
type Span struct {
	owner  *Handle // nil for a Go slice
	addr   libcuda.CUdeviceptr
	size   int
	host   unsafe.Pointer // the same bytes on the host, if they are there too
	goData bool
	view   bool        // it does not own its handle
	closed atomic.Bool // for a view
}

// GoSpan returns a span over a slice's bytes.
func GoSpan[T any](data []T) *Span {
	return &Span{goData: true, host: unsafe.Pointer(unsafe.SliceData(data)), size: len(data) * SizeOf[T]()}
}

// Null stands for a null pointer among a kernel's arguments. Nothing else can use it.
var Null = new(Span)

// ViewOf returns a span that is valid for as long as owner is open.
func ViewOf(owner *Handle, addr libcuda.CUdeviceptr, size int) *Span {
	return &Span{owner: owner, addr: addr, size: size, view: true}
}

// Err says why the span cannot be used.
func (s *Span) Err() error {
	switch {
	case s == Null:
		return Invalidf("cuda.Null is only for a kernel's arguments")
	case s == nil || s.owner == nil && !s.goData:
		return Unset("buffer")
	case s.closed.Load():
		return closedError("view")
	case s.goData:
		return nil
	}
	return s.owner.Err()
}

// Size returns the length in bytes.
func (s *Span) Size() int {
	if s == nil {
		return 0
	}
	return s.size
}

// Address returns the device address, or 0 if the span cannot be used.
func (s *Span) Address() libcuda.CUdeviceptr {
	if s.Err() != nil {
		return 0
	}
	return s.addr
}

// InPool reports whether the memory of a usable span is from a pool or a graph.
func (s *Span) InPool() bool { return s.owner.res.pooled || s.owner.res.ofGraph }

// Handle returns the owner's handle, or nil.
func (s *Span) Handle() *Handle {
	if s == nil {
		return nil
	}
	return s.owner
}

// Close closes the owner or, for a view, only the view.
func (s *Span) Close() error {
	switch {
	case s == nil:
		return nil
	case s.view:
		s.closed.Store(true)
		return nil
	}
	return s.owner.Close()
}

// Slice returns a view of the elements [i, j) of a span of T.
func Slice[T any](s *Span, i, j int) (*Span, error) {
	if err := s.Err(); err != nil {
		return nil, err
	}
	if n := Len[T](s); i < 0 || j < i || j > n {
		return nil, Invalidf("[%d:%d] is out of range for %d elements", i, j, n)
	}
	offset := i * SizeOf[T]()
	view := ViewOf(s.owner, s.addr+libcuda.CUdeviceptr(offset), (j-i)*SizeOf[T]())
	if s.host != nil && i < j {
		view.host = unsafe.Add(s.host, offset)
	}
	return view, nil
}

// Len returns the number of whole T in the span.
func Len[T any](s *Span) int { return s.Size() / max(1, SizeOf[T]()) }

// HostSlice returns the span's memory as a slice, or nil if the host cannot
// reach it or it is closed.
func HostSlice[T any](s *Span) []T {
	if s.Err() != nil || s.host == nil || CheckElem[T]() != nil {
		return nil
	}
	return unsafe.Slice((*T)(s.host), Len[T](s))
}

// bytes returns a Go slice's bytes.
func (s *Span) bytes() []byte { return unsafe.Slice((*byte)(s.host), s.size) }

// BytesOf returns the bytes of *p.
func BytesOf[T any](p *T) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(p)), SizeOf[T]()) }

// Unescaped returns v, and hides that from escape analysis. The caller does not keep the result.
//
//go:nosplit
func Unescaped[T any](v T) T {
	addr := uintptr(unsafe.Pointer(&v))
	return **(**T)(unsafe.Pointer(&addr))
}

// SizeOf returns the size of T.
func SizeOf[T any]() int {
	var zero T
	return int(unsafe.Sizeof(zero))
}

// Span returns the address of memory that this operation's kernels use, and
// keeps the memory alive as [Op.Use] does.
func (op *Op) Span(s *Span) (libcuda.CUdeviceptr, error) {
	if op.coversSpan(s) {
		return s.addr, nil
	}
	if err := s.Err(); err != nil {
		return 0, err
	}
	if s.goData {
		return 0, Invalidf("the GPU cannot reach a Go slice: upload it first")
	}
	if d := s.device(); d != nil && !op.q.dev.reaches(d) {
		return 0, Invalidf("the buffer is on device %d and the stream on device %d: copy it, or call EnablePeerAccess", d.Ordinal, op.q.dev.Ordinal)
	}
	if r := s.owner.res; r.ofGraph && r.Dev != op.q.dev {
		return 0, Invalidf("the buffer is from graph.Alloc on device %d, which device %d cannot reach", r.Dev.Ordinal, op.q.dev.Ordinal)
	}
	return s.addr, op.Use(s.owner)
}

// coversSpan reports whether [Op.Span] has nothing to check or to record.
func (op *Op) coversSpan(s *Span) bool {
	return s != nil && s.owner != nil && !s.closed.Load() && s.owner.res.Dev == op.q.dev && op.covers(s.owner.res)
}

// device returns the one device that has the memory, or nil if all can reach it.
func (s *Span) device() *Device {
	if s.host != nil || s.size == 0 {
		return nil
	}
	return s.owner.Device()
}

// ByteCount returns the size of n elements of T, if T may live on a GPU.
func ByteCount[T any](n int) (int, error) {
	if err := CheckElem[T](); err != nil {
		return 0, err
	}
	switch size := SizeOf[T](); {
	case n < 0:
		return 0, Invalidf("the length %d is negative", n)
	case n > math.MaxInt/2/size: // leaves room for rounding up
		return 0, Invalidf("the size of %d elements of %d bytes overflows", n, size)
	default:
		return n * size, nil
	}
}

var elemErrors sync.Map // of reflect.Type to error

// CheckElem fails unless T has a size and is free of Go pointers.
func CheckElem[T any]() error {
	t := reflect.TypeFor[T]()
	if isNumber(t.Kind()) {
		return nil
	}
	cached, ok := elemErrors.Load(t)
	if !ok {
		var err error
		if t.Size() == 0 {
			err = Invalidf("the element type %s has no size", t)
		} else if _, err = bufferFields(t, 0, false); err != nil {
			err = Invalidf("the element type %s cannot live on a GPU: %w", t, err)
		}
		cached, _ = elemErrors.LoadOrStore(t, err)
	}
	err, _ := cached.(error)
	return err
}

func isNumber(k reflect.Kind) bool { return k >= reflect.Bool && k <= reflect.Complex128 }
