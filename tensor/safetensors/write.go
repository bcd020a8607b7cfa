package safetensors

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/option"
	"github.com/cugo/cugo/tensor"
	"github.com/cugo/cugo/tensor/internal/rawio"
)

// An Entry is a tensor of any type, with the name under which it is to be written.
type Entry struct {
	name  string
	info  Info
	check func() error
	write func(*cuda.Stream, io.Writer) error
}

// Named returns the entry for any view. It copies nothing, so t must stay open until it has been written.
func Named[T any](name string, t *tensor.Tensor[T]) Entry {
	typ, err := typeOf[T]()
	return Entry{
		name:  name,
		info:  Info{typ, t.Shape()},
		check: func() error { return cmp.Or(err, t.Err()) },
		write: func(s *cuda.Stream, w io.Writer) error { return rawio.Write(s, w, t) },
	}
}

// An Option changes what [Write] and [WriteShards] write.
type Option func(*settings)

type settings struct{ metadata map[string]string }

// WithMetadata adds free-form strings to the header of each file.
func WithMetadata(metadata map[string]string) Option {
	return func(s *settings) { s.metadata = metadata }
}

// Write waits for the work on s and writes one file to w. The entries are checked before the first byte
// is written. Wider types come first, so that each tensor is aligned, and then names decide the order:
// the same tensors give the same bytes.
func Write(s *cuda.Stream, w io.Writer, entries []Entry, opts ...Option) error {
	const name = "safetensors.Write"
	if w == nil {
		return fail(s, name, fault.Unset("writer"))
	}
	metadata := option.Apply(new(settings), opts).metadata
	if err := cmp.Or(rawio.Ready(s, name), check(entries, metadata)); err != nil {
		return fail(s, name, err)
	}
	return fail(s, name, write(s, w, entries, metadata))
}

// check finds what would keep entries from being written, or from being read back the same.
func check(entries []Entry, metadata map[string]string) error {
	for key, value := range metadata {
		if !utf8.ValidString(key) || !utf8.ValidString(value) {
			return fault.Invalidf("the metadata %q is not UTF-8", key)
		}
	}
	seen := map[string]bool{}
	for i, e := range entries {
		switch {
		case e.check == nil:
			return fault.Invalidf("entry %d was not made by Named", i)
		case e.name == metadataKey:
			return fault.Invalidf("the name %q is kept for the metadata", e.name)
		case !utf8.ValidString(e.name):
			return fault.Invalidf("the name %q is not UTF-8", e.name)
		case seen[e.name]:
			return fault.Invalidf("two tensors are named %q", e.name)
		}
		if err := e.check(); err != nil {
			return fmt.Errorf("the tensor %q: %w", e.name, err)
		}
		seen[e.name] = true
	}
	return nil
}

func write(s *cuda.Stream, w io.Writer, entries []Entry, metadata map[string]string) error {
	entries = slices.SortedFunc(slices.Values(entries), func(a, b Entry) int {
		return cmp.Or(cmp.Compare(types[b.info.Type].Size, types[a.info.Type].Size), cmp.Compare(a.name, b.name))
	})
	header, err := encodeHeader(entries, metadata)
	if err != nil {
		return err
	}
	if _, err := w.Write(header); err != nil {
		return err
	}
	for _, e := range entries {
		if err := e.write(s, w); err != nil {
			return fmt.Errorf("the tensor %q: %w", e.name, fault.Unnamed(err))
		}
	}
	return nil
}
