package rawio

import (
	"io"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/tensor"
)

// Ready returns the reason why s cannot serve the operation name, which can so be found before
// a file is touched.
func Ready(s *cuda.Stream, name string) error {
	return (*core.Stream)(s).Submit(name, func(op *core.Op) error { return op.NotCaptured("reading or writing a file") })
}

// Write writes the elements of any view to w, little-endian and in row-major order.
func Write[T any](s *cuda.Stream, w io.Writer, t *tensor.Tensor[T]) error {
	for p, host := range pieces[T](t.Shape()) {
		if err := download(s, host, cut(t, p)); err != nil {
			return err
		}
		if _, err := w.Write(bytesOf(host)); err != nil {
			return err
		}
	}
	return nil
}

// download is [tensor.Download] into memory that is already there.
func download[T any](s *cuda.Stream, host []T, t *tensor.Tensor[T]) (err error) {
	if !t.IsContiguous() {
		if t, err = tensor.Clone(s, t); err != nil {
			return err
		}
		defer t.Close()
	}
	buf, err := t.Buffer()
	if err != nil {
		return err
	}
	return cuda.Copy(s, cuda.Host(host), buf)
}
