package safetensors

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/option"
	"github.com/cugo/cugo/tensor/internal/rawio"
)

// WriteShards is [Write] for a checkpoint in the folder dir, which it makes if need be. The entries fill
// files such as model-00001-of-00003.safetensors in order, each with at most limit bytes of data, or
// with one larger tensor. The index, model.safetensors.index.json, is written last.
//
// It replaces nothing, since a failure would then leave a mix of two checkpoints: if dir has one, the
// error matches [fs.ErrExist]. After any failure it removes the files that it has made.
func WriteShards(s *cuda.Stream, dir string, limit int64, entries []Entry, opts ...Option) error {
	const name = "safetensors.WriteShards"
	if limit < 1 {
		return fail(s, name, fault.Invalidf("the limit of a shard, %d bytes, is not positive", limit))
	}
	metadata := option.Apply(new(settings), opts).metadata
	if err := cmp.Or(rawio.Ready(s, name), check(entries, metadata)); err != nil {
		return fail(s, name, err)
	}
	out := folder{path: dir}
	err := out.write(s, split(entries, limit), metadata)
	if err != nil {
		out.undo()
	}
	return fail(s, name, err)
}

func split(entries []Entry, limit int64) (shards [][]Entry) {
	var room int64
	for _, e := range entries {
		if len(shards) == 0 || e.info.size() > room {
			shards, room = append(shards, nil), limit
		}
		last := len(shards) - 1
		shards[last], room = append(shards[last], e), room-e.info.size()
	}
	return shards
}

// A folder remembers the files that have been made in it.
type folder struct {
	path string
	made []string
}

func (f *folder) write(s *cuda.Stream, shards [][]Entry, metadata map[string]string) error {
	if err := os.MkdirAll(f.path, 0o777); err != nil {
		return err
	}
	if old, err := resolve(f.path); err == nil {
		return fault.Errorf(fs.ErrExist, "there is already a checkpoint, %s", old)
	}
	names := make([]string, len(shards))
	for i, shard := range shards {
		names[i] = fmt.Sprintf("model-%05d-of-%05d.safetensors", i+1, len(shards))
		if err := f.create(names[i], func(w io.Writer) error { return write(s, w, shard, metadata) }); err != nil {
			return err
		}
	}
	index, err := encodeIndex(shards, names)
	if err != nil {
		return err
	}
	return f.create(indexName, func(w io.Writer) error {
		_, err := w.Write(index)
		return err
	})
}

// create makes a new file, which is on the disk before the next is begun.
func (f *folder) create(name string, fill func(io.Writer) error) error {
	file, err := os.OpenFile(filepath.Join(f.path, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	f.made = append(f.made, file.Name())
	if err = fill(file); err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

func (f *folder) undo() {
	for _, path := range f.made {
		_ = os.Remove(path) // The first error is the cause.
	}
}
