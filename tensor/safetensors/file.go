// Package safetensors reads and writes tensors by name in the safetensors format, in one file or
// as the shards of a checkpoint.
//
// Elements pass through a few megabytes of host memory, whatever the size of the file. Every call
// that takes a stream blocks until it is finished with the file, and so cannot be captured. The
// error for a malformed or mismatched file matches [cuda.ErrInvalid], and for a truncated one
// [io.ErrUnexpectedEOF] too. docs/files.md is the guide.
package safetensors

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/tensor/internal/rawio"
)

// A File is an open file, or all the shards of a checkpoint. Goroutines may share it,
// unless it is from [NewSequential].
type File struct {
	names    []string
	places   map[string]place
	metadata map[string]string
	opened   []*os.File
	closed   atomic.Bool
}

// A place is where a tensor is.
type place struct {
	record
	data source
}

// Open opens a .safetensors file, or the shards that an index lists if path ends in .json. For a folder
// it takes model.safetensors there, or else model.safetensors.index.json. It reads only headers, checks
// them against the sizes of the files, and needs no device. The caller closes the result.
//
// A shard's name must not lead out of the index's folder. Symbolic links are followed, since
// Hugging Face's cache is made of them.
func Open(path string) (*File, error) {
	f := emptyFile()
	if err := f.open(path); err != nil {
		_ = f.Close() // The files were only read.
		return nil, fault.Wrap("safetensors.Open", err)
	}
	return f, nil
}

// NewFile is [Open] for one file, which is the first size bytes of r. It does not close r.
func NewFile(r io.ReaderAt, size int64) (*File, error) {
	const name = "safetensors.NewFile"
	if r == nil {
		return nil, fault.Wrap(name, fault.Unset("reader"))
	}
	h, data, err := readAt(r, size)
	if err != nil {
		return nil, fault.Wrap(name, err)
	}
	f := emptyFile()
	f.add(h, data)
	return f, nil
}

// NewSequential is [NewFile] for a reader of unknown length, such as a download. Its tensors can be
// read only in the order of [File.Names], by one goroutine; those that are not asked for are skipped.
//
// The header is not believed until its data is seen: [Read] allocates a tensor once an eighth of
// it has arrived, and that part is briefly in device memory twice.
func NewSequential(r io.Reader) (*File, error) {
	const name = "safetensors.NewSequential"
	if r == nil {
		return nil, fault.Wrap(name, fault.Unset("reader"))
	}
	h, err := readHeader(r)
	if err != nil {
		return nil, fault.Wrap(name, err)
	}
	f := emptyFile()
	f.add(h, &sequential{r: r})
	return f, nil
}

func emptyFile() *File { return &File{places: map[string]place{}, metadata: map[string]string{}} }

func (f *File) add(h *header, data source) {
	for _, r := range h.records {
		f.names, f.places[r.name] = append(f.names, r.name), place{r, data}
	}
	maps.Copy(f.metadata, h.metadata)
}

func (f *File) open(path string) error {
	path, err := resolve(path)
	if err != nil {
		return err
	}
	if strings.HasSuffix(path, ".json") {
		return f.openIndex(path)
	}
	h, data, err := f.openShard(path)
	if err == nil {
		f.add(h, data)
	}
	return err
}

// openShard opens one file, which f closes.
func (f *File) openShard(path string) (*header, source, error) {
	file, size, err := rawio.Open(path)
	if err != nil {
		return nil, nil, err
	}
	f.opened = append(f.opened, file)
	h, data, err := readAt(file, size)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return h, data, nil
}

func readAt(r io.ReaderAt, size int64) (*header, source, error) {
	h, err := readHeader(io.NewSectionReader(r, 0, max(size, 0)))
	if err == nil {
		err = h.fits(size)
	}
	if err != nil {
		return nil, nil, err
	}
	return h, random{io.NewSectionReader(r, h.start, h.size)}, nil
}

// Close closes the files that [Open] opened. The tensors that were read stay valid.
func (f *File) Close() error {
	if f == nil || f.closed.Swap(true) {
		return nil
	}
	var errs []error
	for _, file := range f.opened {
		errs = append(errs, file.Close())
	}
	return fault.Wrap("safetensors.File.Close", errors.Join(errs...))
}

// Names returns the names of the tensors in the order of their data, shard by shard, in a new slice.
func (f *File) Names() []string {
	if f == nil {
		return nil
	}
	return slices.Clone(f.names)
}

// Info returns the type and the shape of the tensor that has a name, and whether there is one.
func (f *File) Info(name string) (Info, bool) {
	if f == nil {
		return Info{}, false
	}
	p, ok := f.places[name]
	return p.info(), ok
}

// Metadata returns the file's free-form strings, in a new map. Those of shards are merged,
// and where they differ the last shard's hold.
func (f *File) Metadata() map[string]string {
	if f == nil {
		return nil
	}
	return maps.Clone(f.metadata)
}
