package npy

import (
	"archive/zip"
	"compress/flate"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/tensor"
	"github.com/cugo/cugo/tensor/internal/rawio"
)

// suffix ends the name of each array in an archive. Like NumPy, we hide it.
const suffix = ".npy"

// An Archive is an open .npz file, stored or compressed. Goroutines may share it.
type Archive struct {
	names   []string
	entries map[string]*zip.File
	file    *os.File // nil unless OpenArchive opened it
	closed  atomic.Bool
}

// OpenArchive opens the .npz file at path and reads its list of arrays. The caller closes it.
func OpenArchive(path string) (*Archive, error) {
	const name = "npy.OpenArchive"
	file, size, err := rawio.Open(path)
	if err != nil {
		return nil, fault.Wrap(name, err)
	}
	a, err := newArchive(file, size)
	if err != nil {
		_ = file.Close() // It was only read.
		return nil, fault.Wrap(name, fmt.Errorf("%s: %w", path, err))
	}
	a.file = file
	return a, nil
}

// NewArchive is [OpenArchive] for the first size bytes of r, which it does not close.
func NewArchive(r io.ReaderAt, size int64) (*Archive, error) {
	a, err := newArchive(r, size)
	return a, fault.Wrap("npy.NewArchive", err)
}

func newArchive(r io.ReaderAt, size int64) (*Archive, error) {
	if r == nil {
		return nil, fault.Unset("reader")
	}
	z, err := zip.NewReader(bounded{r}, max(size, 0))
	if errors.Is(err, zip.ErrFormat) || rawio.Ended(err) {
		start, _ := rawio.ReadHeader(io.NewSectionReader(r, 0, max(size, 0)), 8) // A shorter start will do.
		if len(start) == 0 || strings.HasPrefix(string(start), "PK") {
			return nil, rawio.Truncatedf("it lacks the list of entries that ends a zip archive")
		}
		return nil, rawio.Foreign(".npz", start)
	} else if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // No name is used as a path.
		return nil, err
	}
	a := &Archive{entries: map[string]*zip.File{}}
	for _, entry := range z.File {
		name, isArray := strings.CutSuffix(entry.Name, suffix)
		if !isArray {
			continue
		}
		if a.entries[name] != nil {
			return nil, fault.Invalidf("it has two arrays named %q", name)
		}
		a.names, a.entries[name] = append(a.names, name), entry
	}
	return a, nil
}

// bounded blames the file, not its reader, for an offset that cannot be.
type bounded struct{ r io.ReaderAt }

func (b bounded) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, zip.ErrFormat
	}
	return b.r.ReadAt(p, offset)
}

// Close ends the archive. The tensors that were read from it stay valid.
func (a *Archive) Close() error {
	if a == nil || a.closed.Swap(true) || a.file == nil {
		return nil
	}
	return fault.Wrap("npy.Archive.Close", a.file.Close())
}

// Names returns the names of the arrays in the order of the file, in a new slice.
func (a *Archive) Names() []string {
	if a == nil {
		return nil
	}
	return slices.Clone(a.names)
}

// Header returns the type and the shape of an array. It needs no device.
func (a *Archive) Header(name string) (h Header, err error) {
	err = a.visit(name, func(_ io.Reader, header Header) error {
		h = header
		return nil
	})
	return h, fault.Wrap("npy.Archive.Header", err)
}

// ReadEntry is [Read] for the array of a that has a name. It also verifies the array's checksum.
func ReadEntry[T any](s *cuda.Stream, a *Archive, name string) (*tensor.Tensor[T], error) {
	var t *tensor.Tensor[T]
	err := a.visit(name, func(r io.Reader, h Header) (err error) {
		if t, err = readData[T](s, r, h); err == nil {
			_, err = io.Copy(io.Discard, r) // The checksum is compared at the entry's end.
		}
		return err
	})
	if err != nil {
		_ = t.Close() // The first error is the cause.
		return nil, fail(s, "npy.ReadEntry", err)
	}
	return t, nil
}

// visit calls f with an array's header, and a reader of its elements.
func (a *Archive) visit(name string, f func(io.Reader, Header) error) error {
	switch {
	case a == nil || a.entries == nil:
		return fault.Unset("archive")
	case a.closed.Load():
		return fault.Closed("archive")
	case a.entries[name] == nil:
		return rawio.Missing("array", name, a.names)
	}
	err := visitEntry(a.entries[name], f)
	if _, corrupt := errors.AsType[flate.CorruptInputError](err); corrupt || errors.Is(err, zip.ErrChecksum) || errors.Is(err, zip.ErrFormat) {
		err = fault.Invalidf("the file is damaged: %w", err)
	} else if errors.Is(err, zip.ErrAlgorithm) {
		err = fault.Invalidf("it is neither stored nor deflated: %w", err)
	}
	if err != nil {
		return fmt.Errorf("the array %q: %w", name, fault.Unnamed(err))
	}
	return nil
}

func visitEntry(entry *zip.File, f func(io.Reader, Header) error) error {
	file, err := entry.Open()
	if rawio.Ended(err) {
		return zip.ErrFormat
	} else if err != nil {
		return err
	}
	defer file.Close()
	// The entry's size is one more claim: it can refute the header, but not prove it.
	r := &io.LimitedReader{R: file, N: math.MaxInt64}
	h, err := readHeader(r)
	if err != nil {
		return err
	}
	switch left := int64(min(entry.UncompressedSize64, math.MaxInt64)) - (math.MaxInt64 - r.N); {
	case left < h.size():
		return rawio.Short(h.Shape, left, h.size())
	case left > h.size():
		return fault.Invalidf("it has %d bytes after its last element", left-h.size())
	}
	return f(r, h)
}
