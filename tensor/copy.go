package tensor

import (
	"cmp"
	"fmt"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/typed"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/kernels"
	"github.com/cugo/cugo/internal/strided"
)

// Upload returns a tensor with a copy of data, which is in row-major order. Without
// extents it is a scalar. Like [cuda.Upload], it cannot be captured.
func Upload[T any](s *cuda.Stream, data []T, shape ...int) (*Tensor[T], error) {
	const name = "tensor.Upload"
	if err := strided.CheckShape(shape); err != nil {
		return nil, fail(s, name, err)
	}
	l := strided.RowMajor(shape)
	if err := checkLen(&l, len(data)); err != nil {
		return nil, fail(s, name, err)
	}
	buf, err := cuda.Upload(s, data)
	if err != nil {
		return nil, fail(s, name, err)
	}
	return typed.As[Tensor[T]](strided.Own(typed.Untyped(buf), l)), nil
}

func checkLen(l *layout, n int) error {
	if l.Len() != n {
		return fault.Invalidf("the shape %s has %d elements, and the slice %d", strided.Format(l.Shape), l.Len(), n)
	}
	return nil
}

// UploadTo copies data, which is in row-major order, into any view that can be
// written. It is finished with data when it returns, and so cannot be captured.
func UploadTo[T any](s *cuda.Stream, dst *Tensor[T], data []T) error {
	const name = "tensor.UploadTo"
	buf, err := dst.Buffer()
	err = cmp.Or(err, checkLen(dst.layout(), len(data)))
	if err != nil {
		return fail(s, name, err)
	}
	if dst.IsContiguous() {
		return fail(s, name, cuda.Copy(s, buf, cuda.Host(data)))
	}
	packed, err := Upload(s, data, dst.layout().Shape...)
	if err == nil {
		err = cmp.Or(Copy(s, dst, packed), packed.Close())
	}
	return fail(s, name, err)
}

// Download waits for the work on s and returns the elements of any view, in row-major
// order. Like [cuda.Download], it cannot be captured.
func Download[T any](s *cuda.Stream, t *Tensor[T]) (data []T, err error) {
	const name = "tensor.Download"
	if !t.IsContiguous() {
		if t, err = Clone(s, t); err != nil {
			return nil, fail(s, name, err)
		}
		defer t.Close()
	}
	buf, err := t.Buffer()
	if err == nil {
		data, err = cuda.Download(s, buf)
	}
	return data, fail(s, name, err)
}

// Clone queues a copy of any view into a new, contiguous tensor.
func Clone[T any](s *cuda.Stream, t *Tensor[T]) (*Tensor[T], error) {
	const name = "tensor.Clone"
	if err := t.Err(); err != nil {
		return nil, fail(s, name, err)
	}
	clone, err := Alloc[T](s, t.layout().Shape...)
	if err == nil {
		err = Copy(s, clone, t)
	}
	if err != nil {
		_ = clone.Close() // The first error is the cause.
		return nil, fail(s, name, err)
	}
	return clone, nil
}

// Copy queues a copy of src, broadcast if need be, to dst, with which it shares no
// element. It is one kernel, which transposes through shared memory, and can be captured.
func Copy[T any](s *cuda.Stream, dst, src *Tensor[T]) error {
	return (*core.Stream)(s).Submit("tensor.Copy", func(op *core.Op) error {
		to, err := dst.place(op, core.Write)
		if err != nil {
			return fmt.Errorf("the destination: %w", err)
		}
		from, err := src.place(op, core.Read)
		if err != nil {
			return fmt.Errorf("the source: %w", err)
		}
		var room [strided.MaxRank]kernels.Axis
		axes, err := strided.AppendAxes(room[:0], to.Layout, from.Layout)
		if err != nil {
			return err
		}
		if to.Overlaps(from) {
			return fault.Invalidf("the source overlaps the destination: clone it first")
		}
		return kernels.Copy(op, to.Addr, from.Addr, to.Size, axes)
	})
}

// Fill queues setting every element of any view to value. It can be captured.
func Fill[T any](s *cuda.Stream, dst *Tensor[T], value T) error {
	return (*core.Stream)(s).Submit("tensor.Fill", func(op *core.Op) error {
		to, err := dst.place(op, core.Write)
		if err != nil {
			return err
		}
		return kernels.Fill(op, to, dtype.BytesOf(&value))
	})
}

func (t *Tensor[T]) place(op *core.Op, access core.Access) (strided.Place, error) {
	p, err := t.view().Use(op, access, dtype.SizeOf[T](), 1)
	if err == nil && access == core.Write {
		err = p.CheckWritable()
	}
	return p, err
}
