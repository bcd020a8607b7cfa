package rawio

import (
	"fmt"
	"io"
	"slices"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/typed"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/tensor"
)

// A Source is the elements of one array in a file.
type Source struct {
	Reader      io.Reader
	Shape       []int // which has passed [strided.CheckShape]
	ColumnMajor bool
	BigEndian   bool
	Whole       bool // whether Reader is known to have all the elements
}

// credit is how many times more memory is allocated, at most, than a source of unknown length
// has delivered. A larger one would believe a false header sooner, and a smaller one would hold
// more of a true array twice.
const credit = 8

// Read returns the elements of src in a new, row-major tensor. [TypeOf] must know T.
func Read[T any](s *cuda.Stream, src Source) (*tensor.Tensor[T], error) {
	l := loader[T]{s: s}
	defer l.closeEarly()
	needed := count(src.Shape) / credit
	if src.Whole {
		needed = 0
	}
	arrived := 0
	err := each(src, func(p piece, host []T) error {
		if arrived += len(host); l.result == nil && arrived >= needed {
			if err := l.allocate(src); err != nil {
				return err
			}
		}
		return l.store(p, host)
	})
	if err == nil && l.result == nil { // An empty array has no pieces.
		err = l.allocate(src)
	}
	if err != nil {
		_ = l.result.Close() // The first error is the cause.
		return nil, err
	}
	return l.result, nil
}

// ReadTo copies the elements of src into a view of the same shape. [TypeOf] must know T.
func ReadTo[T any](s *cuda.Stream, dst *tensor.Tensor[T], src Source) error {
	if err := dst.Err(); err != nil {
		return fmt.Errorf("the destination: %w", err)
	}
	if !slices.Equal(dst.Shape(), src.Shape) {
		return fault.Invalidf("the shape is %s in the file, and %s in the destination", strided.Format(src.Shape), strided.Format(dst.Shape()))
	}
	// A piece of a view that repeats its elements may repeat none, so the whole is checked.
	if err := typed.Untyped(dst).Layout().CheckWritable(); err != nil {
		return fmt.Errorf("the destination: %w", err)
	}
	dst = inFileOrder(dst, src)
	return each(src, func(p piece, host []T) error { return tensor.UploadTo(s, cut(dst, p), host) })
}

// inFileOrder returns the view of t whose row-major order is the order of src.
func inFileOrder[T any](t *tensor.Tensor[T], src Source) *tensor.Tensor[T] {
	if src.ColumnMajor {
		return t.T()
	}
	return t
}

// each reads src, and calls f with each piece.
func each[T any](src Source, f func(piece, []T) error) error {
	shape := slices.Clone(src.Shape)
	if src.ColumnMajor {
		slices.Reverse(shape)
	}
	var have int64
	for p, host := range pieces[T](shape) {
		raw := bytesOf(host)
		n, err := io.ReadFull(src.Reader, raw)
		have += int64(n)
		if Ended(err) {
			return Short(src.Shape, have, int64(count(shape))*int64(dtype.SizeOf[T]()))
		} else if err != nil {
			return err
		}
		normalize(raw, TypeOf[T](), src.BigEndian)
		if err := f(p, host); err != nil {
			return err
		}
	}
	return nil
}

// A loader keeps the pieces that arrive before their tensor is allocated.
type loader[T any] struct {
	s            *cuda.Stream
	result, view *tensor.Tensor[T] // the tensor, and its view in the order of the file
	early        []held[T]
}

type held[T any] struct {
	piece
	*cuda.Buffer[T]
}

func (l *loader[T]) store(p piece, host []T) error {
	if l.result != nil {
		return tensor.UploadTo(l.s, cut(l.view, p), host)
	}
	buf, err := cuda.Upload(l.s, host)
	if err == nil {
		l.early = append(l.early, held[T]{p, buf})
	}
	return err
}

// allocate makes the tensor, and moves the early pieces into it.
func (l *loader[T]) allocate(src Source) (err error) {
	defer l.closeEarly()
	if l.result, err = tensor.Alloc[T](l.s, src.Shape...); err != nil {
		return err
	}
	l.view = inFileOrder(l.result, src)
	for _, h := range l.early {
		part := cut(l.view, h.piece)
		if err := tensor.Copy(l.s, part, tensor.View(h.Buffer, part.Shape()...)); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader[T]) closeEarly() {
	for _, h := range l.early {
		_ = h.Close() // It fails only on a lost device, which the next call reports.
	}
	l.early = nil
}
