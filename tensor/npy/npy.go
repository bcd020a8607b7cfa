// Package npy reads and writes tensors in NumPy's formats: .npy for one array, and .npz for several.
//
// Elements pass through a few megabytes of host memory, whatever the size of the file. Every call
// that takes a stream blocks until it is finished with its reader or writer, and so cannot be
// captured. The error for a malformed or mismatched file matches [cuda.ErrInvalid], and for a
// truncated one [io.ErrUnexpectedEOF] too. docs/files.md is the guide.
package npy

import (
	"cmp"
	"io"
	"reflect"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/tensor"
	"github.com/cugo/cugo/tensor/internal/rawio"
)

// fail names the operation in err, and tells the scope of s, if it has one.
func fail(s *cuda.Stream, name string, err error) error { return (*core.Stream)(s).Fail(name, err) }

// Read returns the next array of r as a new, row-major tensor, which the caller closes. The file may
// have any version of the format, either order of elements and either order of bytes, but its type
// must be T: nothing is converted. To learn the type first, use [ReadHeader] and [ReadData].
//
// Read takes no byte past the array, so r may hold one after another. If r has no bytes left, the
// error matches [io.EOF].
//
// A header is not believed until its data is seen. If r can seek, its length is checked first.
// Otherwise the tensor is allocated once an eighth of it has arrived, and that part is briefly in
// device memory twice.
func Read[T any](s *cuda.Stream, r io.Reader) (*tensor.Tensor[T], error) {
	const name = "npy.Read"
	if err := rawio.Ready(s, name); err != nil {
		return nil, err
	}
	h, err := readHeader(r)
	if err != nil {
		return nil, fail(s, name, err)
	}
	t, err := readData[T](s, r, h)
	return t, fail(s, name, err)
}

// ReadData is the rest of [Read], for a reader from which [ReadHeader] has just returned h.
func ReadData[T any](s *cuda.Stream, r io.Reader, h Header) (*tensor.Tensor[T], error) {
	t, err := readData[T](s, r, h)
	return t, fail(s, "npy.ReadData", err)
}

func readData[T any](s *cuda.Stream, r io.Reader, h Header) (*tensor.Tensor[T], error) {
	want, err := typeOf[T]()
	switch {
	case err != nil:
		return nil, err
	case r == nil:
		return nil, fault.Unset("reader")
	case h.Type != want.name:
		return nil, fault.Invalidf("the file holds %s, not %s", h.Type, reflect.TypeFor[T]())
	}
	if err := strided.CheckShape(h.Shape); err != nil {
		return nil, err
	}
	left, known, err := remaining(r)
	if err != nil {
		return nil, err
	}
	if known && left < h.size() {
		return nil, rawio.Short(h.Shape, left, h.size())
	}
	return rawio.Read[T](s, rawio.Source{Reader: r, Shape: h.Shape, ColumnMajor: h.Fortran, BigEndian: h.BigEndian, Whole: known})
}

// remaining returns the number of bytes that r has left, if it can tell.
func remaining(r io.Reader) (n int64, known bool, err error) {
	seeker, ok := r.(io.Seeker)
	if !ok {
		return 0, false, nil
	}
	here, err := seeker.Seek(0, io.SeekCurrent)
	if err != nil {
		return 0, false, nil // It is a pipe, or the like.
	}
	end, err := seeker.Seek(0, io.SeekEnd)
	if err != nil {
		return 0, false, nil
	}
	_, err = seeker.Seek(here, io.SeekStart)
	return end - here, end >= here, err
}

// Write waits for the work on s and writes any view to w, little-endian and in row-major order. The
// bytes are those that numpy.save writes for such an array. T must have a [Type].
func Write[T any](s *cuda.Stream, w io.Writer, t *tensor.Tensor[T]) error {
	const name = "npy.Write"
	if err := rawio.Ready(s, name); err != nil {
		return err
	}
	return fail(s, name, write(s, w, t))
}

func write[T any](s *cuda.Stream, w io.Writer, t *tensor.Tensor[T]) error {
	if w == nil {
		return fault.Unset("writer")
	}
	elem, err := typeOf[T]()
	if err := cmp.Or(err, t.Err()); err != nil {
		return err
	}
	if _, err := w.Write(encodeHeader(elem, t.Shape())); err != nil {
		return err
	}
	return rawio.Write(s, w, t)
}
