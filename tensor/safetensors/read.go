package safetensors

import (
	"fmt"
	"reflect"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/tensor"
	"github.com/cugo/cugo/tensor/internal/rawio"
)

// fail names the operation in err, and tells the scope of s, if it has one.
func fail(s *cuda.Stream, name string, err error) error { return (*core.Stream)(s).Fail(name, err) }

// Read returns the tensor of f that has a name, in new, row-major memory, which the caller closes.
// Its type must be T: nothing is converted. [File.Info] tells the type.
func Read[T any](s *cuda.Stream, f *File, name string) (t *tensor.Tensor[T], err error) {
	err = visit[T](f, name, func(src rawio.Source) (err error) {
		t, err = rawio.Read[T](s, src)
		return err
	})
	return t, fail(s, "safetensors.Read", err)
}

// ReadTo is [Read] into any view that can be written and has the tensor's shape, such as the
// transpose of a weight, or its part of a larger one. If reading fails, dst may be partly written.
func ReadTo[T any](s *cuda.Stream, dst *tensor.Tensor[T], f *File, name string) error {
	return fail(s, "safetensors.ReadTo", visit[T](f, name, func(src rawio.Source) error { return rawio.ReadTo(s, dst, src) }))
}

// visit calls read with the elements of a tensor whose type is T.
func visit[T any](f *File, name string, read func(rawio.Source) error) error {
	switch {
	case f == nil || f.places == nil:
		return fault.Unset("file")
	case f.closed.Load():
		return fault.Closed("file")
	}
	p, ok := f.places[name]
	if !ok {
		return rawio.Missing("tensor", name, f.names)
	}
	switch t := types[p.Type]; {
	case t == nil:
		return fault.Invalidf("the tensor %q has the type %.40q, which is not supported", name, p.Type)
	case t != rawio.TypeOf[T]():
		return fault.Invalidf("the tensor %q holds %s (%s), not %s", name, t, p.Type, reflect.TypeFor[T]())
	}
	r, whole, err := p.data.section(p.Offsets[0], p.Offsets[1])
	if err == nil {
		err = read(rawio.Source{Reader: r, Shape: p.Shape, Whole: whole})
	}
	if err != nil {
		return fmt.Errorf("the tensor %q: %w", name, fault.Unnamed(err))
	}
	return nil
}
