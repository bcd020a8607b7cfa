package npy

import (
	"archive/zip"
	"fmt"
	"io"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/option"
	"github.com/cugo/cugo/tensor"
)

// An ArchiveWriter writes a .npz file, one array after another. It is for one goroutine at a time.
type ArchiveWriter struct {
	zip    *zip.Writer
	method uint16
	names  map[string]bool
	err    error // why the file can no longer be whole
	closed bool
}

// An ArchiveOption changes how [NewArchiveWriter] writes.
type ArchiveOption func(*ArchiveWriter)

// WithCompression deflates each array, as numpy.savez_compressed does.
func WithCompression() ArchiveOption { return func(a *ArchiveWriter) { a.method = zip.Deflate } }

// NewArchiveWriter starts a .npz file on w. Add arrays with [WriteEntry], and end the file with
// [ArchiveWriter.Close]. The same arrays give the same bytes, since no time is recorded.
func NewArchiveWriter(w io.Writer, opts ...ArchiveOption) *ArchiveWriter {
	if w == nil {
		return &ArchiveWriter{err: fault.Unset("writer")}
	}
	return option.Apply(&ArchiveWriter{zip: zip.NewWriter(w), method: zip.Store, names: map[string]bool{}}, opts)
}

// WriteEntry is [Write] for an array of an archive, whose name is new to it.
func WriteEntry[T any](s *cuda.Stream, a *ArchiveWriter, name string, t *tensor.Tensor[T]) error {
	err := a.usable()
	if err == nil {
		if err = writeEntry(s, a, name, t); err != nil {
			err = fmt.Errorf("the array %.100q: %w", name, fault.Unnamed(err))
			a.err = err
		}
	}
	return fail(s, "npy.WriteEntry", err)
}

func writeEntry[T any](s *cuda.Stream, a *ArchiveWriter, name string, t *tensor.Tensor[T]) error {
	switch {
	case a.names[name]:
		return fault.Invalidf("the archive already has that name")
	case !utf8.ValidString(name) || strings.ContainsRune(name, 0) || len(name+suffix) > math.MaxUint16:
		return fault.Invalidf("a name must be UTF-8 without NUL, of at most %d bytes", math.MaxUint16-len(suffix))
	}
	a.names[name] = true
	w, err := a.zip.CreateHeader(&zip.FileHeader{Name: name + suffix, Method: a.method})
	if err != nil {
		return err
	}
	return write(s, w, t)
}

func (a *ArchiveWriter) usable() error {
	switch {
	case a == nil || a.zip == nil && a.err == nil:
		return fault.Unset("archive")
	case a.closed:
		return fault.Closed("archive")
	}
	return a.err
}

// Close ends the file, and does not close the writer under it. If a [WriteEntry] has failed, Close
// returns that error and leaves the file without its end, so that no reader takes it for whole.
func (a *ArchiveWriter) Close() error {
	if a == nil || a.closed {
		return nil
	}
	a.closed = true
	if a.err == nil && a.zip != nil {
		a.err = a.zip.Close()
	}
	return fault.Wrap("npy.ArchiveWriter.Close", a.err)
}
